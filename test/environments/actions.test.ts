import { expect, test } from 'vitest';
import { shellGrain } from '../support/client.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer } from '../support/server.ts';
import { echo } from '../support/stand-in.ts';
import { FAILURE, grain, startStage } from './live.ts';

const { server, agent, deploy } = await startStage();
const parameters = { keep: { type: 'number', default: 7 }, key: { sensitive: true, default: 'canary-key' } };
const withBackup = (backup = {}) => ({
  inputs: { v: { default: '1' } },
  grains: {
    db: grain({ v: '{{ .inputs.v }}' }, undefined, {
      actions: { backup: { source: { path: 'site.yaml' }, parameters, ...backup } },
    }),
  },
});
const makeDue = ({ id }) =>
  server.sql(`UPDATE schedules SET due_at = now() - interval '3 days' WHERE environment_id = '${id}'`);
const nextRuns = async ({ id }) =>
  (await server.sql(`SELECT due_at > now() AS ahead FROM schedules WHERE environment_id = '${id}'`)).map(
    ({ ahead }) => ahead,
  );

async function subscribe(space: string, events: string[]) {
  const receiver = await startReceiver();
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  const target = { type: 'GenericWebhook', web_hook: receiver.url };
  await server.call('POST', `${space}/subscriptions`, { name: 'hook', target, event_types: events });
  return receiver;
}

test('an action gets the deployed inputs and its own, has its own outputs, and leaves the status alone', async () => {
  const { space, environment, carryOut, refusal, status } = await deploy(withBackup());
  const receiver = await subscribe(space.path, ['ActionFailed']);
  const backup = { kind: 'action', action: 'backup' };
  const done = await carryOut({ ...backup, inputs: { keep: '14' } });
  expect(done).toMatchObject({ status: 'succeeded', ran: ['action db'], outputs: { v: '1', keep: 14 } });
  expect(JSON.stringify([done, await server.call('GET', `${environment.path}/actions`)])).not.toContain(
    'canary',
  );

  expect([(await carryOut(backup, () => FAILURE)).status, await status()]).toEqual(['failed', 'Active']);
  await expect.poll(receiver.events).toEqual(['ActionFailed']);
  expect(await refusal({ ...backup, action: 'bakup' })).toBe('422 action_not_found');
  expect(await refusal({ ...backup, inputs: { keep: 'many' } })).toBe('422 invalid_input');
  expect(await refusal({ kind: 'action', playbook: '../x.yml', grains: ['db'] })).toMatch(/^422 /);
});

test('a playbook is refused for a grain whose kind runs none', async () => {
  const { refusal } = await deploy({ grains: { db: shellGrain('true') } });
  const request = { kind: 'action', playbook: 'site.yaml', grains: ['db'] };
  expect(await refusal(request)).toBe('422 playbook_not_supported');
});

test('after an outage two servers fire a scheduled action once, and it waits for the deploy under way', async () => {
  const { databaseUrl, secretKey } = server.options;
  await startTestServer({ databaseUrl, secretKey, concurrency: 0 });
  const { environment, work, revise, carryOut } = await deploy(
    withBackup({ schedule: '0 2 29 2 *', timezone: 'Asia/Tokyo' }),
  );
  const actions = async () => (await server.call('GET', `${environment.path}/actions`)).actions;
  await expect
    .poll(actions)
    .toMatchObject([{ schedule: { next_run_at: expect.stringContaining('T17:00:') } }]);

  await environment.submit({ kind: 'update', inputs: { v: '2' } });
  const deploying = await agent.claim((await environment.runs()).at(-1).id);
  for (let twice = 0; twice < 2; twice++) {
    await makeDue(environment);
    await expect.poll(() => nextRuns(environment)).toEqual([true]);
  }
  expect(await environment.operations('?kind=action')).toMatchObject([
    { status: 'queued', trigger: 'schedule' },
  ]);
  await agent.finish(deploying, echo(deploying));
  const seen = [];
  expect(await work((run) => void seen.push(echo(run).outputs))).toEqual(['action db']);
  expect(seen).toMatchObject([{ v: '2', keep: 7 }]);

  await carryOut(await revise(withBackup()));
  expect(await nextRuns(environment)).toEqual([]);
});

test('drift is announced once for each finding, a failed check clears nothing, and a reconcile does', async () => {
  const { space, environment, carryOut, work } = await deploy({ grains: { web: grain(), db: grain() } });
  const receiver = await subscribe(space.path, ['DriftDetected', 'EnvironmentEnded']);
  const finding = (target: string) => ({ target, summary: 'Write the page' });
  async function check(outcome: object) {
    await carryOut({ kind: 'drift_check' }, (run) => (run.grain === 'web' ? outcome : {}));
    const { state } = await environment.details();
    return [state.drift.deployment, state.grains[0].state.drift.deployment];
  }
  const drifted = { detected: true, status: 'drifted', checked_at: expect.any(String) };
  for (let twice = 0; twice < 2; twice++)
    expect(await check({ changes: [finding('web1')] })).toMatchObject([
      drifted,
      { findings: [finding('web1')] },
    ]);
  await check({ changes: [finding('web1'), finding('web2')] });
  expect(await check(FAILURE)).toMatchObject([
    { detected: true, status: 'failed' },
    { error: FAILURE.error },
  ]);

  expect((await carryOut({ kind: 'reconcile' })).ran).toEqual(['deploy web']);
  const { state } = await environment.details();
  expect(state.drift.deployment.detected).toBe(false);
  await server.call('POST', `${environment.path}/driftcheck/${state.grains[1].id}`, {});
  expect(await work()).toEqual(['drift_check db']);
  // Two servers send by now, so a later delivery could overtake these.
  await expect.poll(receiver.events).toHaveLength(2);
  await server.call('DELETE', environment.path).then(() => work());
  await expect.poll(receiver.events).toEqual(['DriftDetected', 'DriftDetected', 'EnvironmentEnded']);
});

test('a scheduled check gives way to a change, and a bad schedule is refused with the cause', async () => {
  const { environment, carryOut } = await deploy(withBackup(), {
    launch: { drift_schedule: { cron: '@yearly' } },
  });
  await makeDue(environment);
  await expect.poll(environment.operations).toMatchObject([{ kind: 'drift_check', status: 'running' }, {}]);
  expect((await carryOut({ kind: 'update', inputs: { v: '2' } })).ran).toEqual(['deploy db']);

  const put = async (body: object) =>
    (await server.request('PUT', `${environment.path}/drift_schedule`, body)).body;
  const causes = {
    '0 2 * *': '4 fields',
    '61 2 * * *': '61',
    '0 0 30 2 *': 'never comes',
    '* * * * * *': '6 fields',
  };
  for (const [cron, cause] of Object.entries(causes))
    expect(await put({ cron })).toMatchObject({
      errors: [{ code: 'invalid_cron', message: expect.stringContaining(cause) }],
    });
  expect(await put({ cron: '0 2 * * *', timezone: 'Mars/Base' })).toMatchObject({
    errors: [{ code: 'invalid_timezone' }],
  });
  expect(await put({ cron: null })).toEqual({ cron: null, timezone: null, next_run_at: null });
});
