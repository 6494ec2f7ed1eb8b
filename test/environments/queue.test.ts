import { expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { grain, startStage } from './live.ts';

const { server, agent, deploy } = await startStage();
const APP = {
  inputs: { v: { default: '1' } },
  outputs: { v: { value: '{{ .grains.a.outputs.v }}' } },
  grains: { a: grain({ v: '{{ .inputs.v }}' }), b: grain() },
};
const setting = (v: string) => ({ kind: 'update', inputs: { v } });
const statuses = async (environment) =>
  (await environment.operations()).map(({ status }) => status).reverse();

test('operations take turns, and one that is cancelled or cannot start holds up no other', async () => {
  const { environment, work, status } = await deploy(APP);
  const ids = [];
  for (const body of [
    setting('2'),
    setting('3'),
    { kind: 'update', inputs: { typo: 1 } },
    { kind: 'drift_check' },
    setting('4'),
  ])
    ids.push(await environment.submit(body));
  const cancel = (id: string) => server.request('POST', `${environment.path}/operations/${id}/cancel`);
  expect([(await cancel(ids[1])).status, (await cancel(ids[1])).status]).toEqual([202, 202]);
  expect(await work()).toEqual(['deploy a', 'drift_check a', 'drift_check b', 'deploy a']);
  expect(await statuses(environment)).toEqual([
    'succeeded',
    'succeeded',
    'cancelled',
    'failed',
    'succeeded',
    'succeeded',
  ]);
  expect([await status(), await environment.outputs()]).toEqual(['Active', { v: '4' }]);
  expect((await cancel(ids[0])).status).toBe(409);
  expect(await environment.operations('?kind=drift_check')).toMatchObject([{ id: ids[3] }]);
});

test.each([setting('2'), { ...setting('2'), kind: 'preview' }, { kind: 'drift_check', grains: ['a'] }])(
  'an end stops a running $kind, and cancels what waits',
  async (body) => {
    const { environment, work, status } = await deploy(APP);
    await environment.submit(body);
    await environment.submit(setting('3'));
    const run = await agent.claim((await environment.runs()).at(-1).id);
    await server.call('DELETE', environment.path);
    await run.api.finish({ status: 'cancelled' });
    expect([await work(), await status()]).toEqual([['destroy a', 'destroy b'], 'Ended']);
    expect(await statuses(environment)).toEqual(['succeeded', 'cancelled', 'cancelled', 'succeeded']);
  },
);

test('a repeated Idempotency-Key gives the same operation, and is refused for another request', async () => {
  const { environment } = await deploy(APP);
  const send = (v: string) =>
    server.request('POST', `${environment.path}/operations`, setting(v), { 'idempotency-key': 'k' });
  const [first, twin] = await Promise.all([send('2'), send('2')]);
  expect([first.status, twin.body]).toEqual([202, first.body]);
  expect([(await send('3')).status, (await environment.operations()).length]).toEqual([409, 2]);
});

test('nothing ends a protected environment or removes a grain of it, not even its end time', async () => {
  const launch = { enable_termination_protection: true, duration: 'PT1H' };
  const { space, environment, revise, refusal, carryOut, status, work } = await deploy(APP, { launch });
  for (const path of [
    environment.path,
    `${environment.path}/release`,
    `${space.path}/environments/force/${environment.id}`,
  ])
    expect((await server.request('DELETE', path)).status).toBe(409);
  expect(await refusal(await revise({ ...APP, grains: { a: APP.grains.a } }))).toBe(
    '409 environment_protected',
  );
  expect((await carryOut(setting('2'))).status).toBe('succeeded');

  const other = await space.launch('app', {}, { duration: 'PT1H' });
  await server.sql(
    `UPDATE environments SET scheduled_end_at = now() WHERE id IN ('${environment.id}', '${other.id}')`,
  );
  await expect.poll(async () => (await other.details()).computed_status).toBe('Ended');
  expect(await status()).toBe('Active');
  await server.call('PUT', `${environment.path}/protection`, { enabled: false });
  await expect.poll(status).toBe('Terminating');
  expect(await work()).toHaveLength(2);
});

test('by its name, two requests at once make one environment, and a later one replaces one that waits', async () => {
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint(APP), 'site.yaml': '' });
  const named = `${space.path}/environments/by-name/pr%2F7`;
  const put = (v: string, duration = 'PT1H') =>
    server.call('PUT', named, { blueprint_name: 'app', inputs: { v }, duration });
  const [one, twin] = await Promise.all([put('1'), put('1')]);
  expect(twin.id).toBe(one.id);
  const environment = server.environmentAt(space.path, one.id);
  await put('2', 'P2D');
  await agent.work(environment);
  expect(await statuses(environment)).toEqual(['succeeded', 'cancelled', 'succeeded']);
  const { state, definition } = (await server.call('GET', named)).details;
  expect([definition.metadata.name, await environment.outputs()]).toEqual(['pr/7', { v: '2' }]);
  expect(Date.parse(state.execution.retention.time)).toBeGreaterThan(Date.now() + 86_400_000);

  const commit = await space.repository.commit({ 'site.yaml': '# not synced yet' });
  const { operation_id } = await put('2');
  await agent.work(environment);
  expect((await environment.operation(operation_id)).commit.after).toBe(commit);

  const namesake = await space.launch('app', {}, { environment_name: 'pr/7' });
  expect((await server.request('PUT', named, { blueprint_name: 'app' })).status).toBe(409);
  await namesake.end();
  expect(await server.call('DELETE', named)).toMatchObject({ id: one.id });
  await agent.work(environment);
  expect((await server.request('GET', named)).status).toBe(404);
  expect((await put('3')).id).not.toBe(one.id);
});
