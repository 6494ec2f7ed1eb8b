import { expect, test } from 'vitest';
import { grainStates } from '../support/client.ts';
import { pathWithTerraform, requireTool } from '../support/tools.ts';
import { FIXTURE_SPACE, openFixture } from './open-fixture.ts';

const { server, named } = await openFixture('0498cac', { env: { ...process.env, PATH: pathWithTerraform } });

async function endAndExpectRemoval(environment, thing = 'thing-one') {
  const { computed_status, state } = await environment.end();
  expect(computed_status, JSON.stringify(state.errors)).toBe('Ended');
  expect(await environment.log('thing')).toContain(`removed ${thing}`);
}

async function approve(environment) {
  const [approval] = (await server.call('GET', `${environment.path}/approvals`)).approvals;
  await server.call('POST', `${environment.path}/approvals/${approval.id}`, { decision: 'approve' });
  return environment.settled();
}

const update = (environment, inputs) => server.call('POST', `${environment.path}/update_v2`, { inputs });

test('every environment is listed, with its runs and their logs', async () => {
  const listed = await server.call('GET', `${FIXTURE_SPACE}/environments/v2`);
  expect(listed.environment_list).toHaveLength(11);
  expect(await named('ended').details()).toMatchObject({ computed_status: 'Ended' });
  expect(await named('ended').log('thing')).toContain('removed thing-one');
});

test('each environment has the operations that its status tells of', async () => {
  const history = async (name: string) =>
    (await server.call('GET', `${named(name).path}/operations`)).operations.map(
      ({ kind, status }) => `${kind} ${status}`,
    );
  expect(await history('active')).toEqual(['launch succeeded']);
  expect(await history('failed')).toEqual(['launch failed']);
  expect(await history('awaiting a plan')).toEqual(['launch awaiting']);
  expect(await history('failed in teardown')).toEqual(['end failed', 'launch succeeded']);
  expect(await history('ended')).toEqual(['end succeeded', 'launch succeeded']);
});

test('an active environment deploys nothing for an update that changes nothing, then updates and ends', async () => {
  const environment = named('active');
  const before = await environment.runs();
  await update(environment, { word: 'one' });
  expect(await environment.settled()).toMatchObject({ computed_status: 'Active' });
  expect(await environment.operate({ kind: 'reconcile' })).toMatchObject({ status: 'succeeded' });
  expect(await environment.runs()).toEqual(before);

  await update(environment, { word: 'two' });
  await environment.settled();
  expect(await environment.outputs()).toEqual({ id: 'thing-two' });
  expect((await environment.runs()).slice(before.length).map(({ grain }) => grain)).toEqual(['thing']);
  await endAndExpectRemoval(environment, 'thing-two');
  expect(await environment.log('inner/thing')).toContain('removed thing-nested');
});

test('a failed environment is mended and ends', async () => {
  const environment = named('failed');
  await update(environment, { works: 'yes' });
  expect(await environment.settled()).toMatchObject({ computed_status: 'Active' });
  await endAndExpectRemoval(environment);
});

test('an environment that awaits an approval goes on and ends', async () => {
  const environment = named('awaiting an approval');
  expect(await approve(environment)).toMatchObject({ computed_status: 'Active' });
  expect(await environment.log('last')).toContain('let through');
  await endAndExpectRemoval(environment);
});

test('the plan that an environment awaits is applied, and it ends', async () => {
  requireTool('terraform');
  const environment = named('awaiting a plan');
  expect(await approve(environment)).toMatchObject({ computed_status: 'Active' });
  await endAndExpectRemoval(environment);
  expect(await environment.log('network')).toContain('removed the network one');
});

test('a queued run is carried out, and its environment ends', async () => {
  const environment = named('queued');
  expect(await environment.settled()).toMatchObject({ computed_status: 'Active' });
  await endAndExpectRemoval(environment);
});

test('a failed teardown is mended and finishes', async () => {
  const environment = named('failed in teardown');
  expect(grainStates(await environment.details())).toMatchObject({ thing: 'Deployed' });
  await update(environment, { works: 'yes' });
  await endAndExpectRemoval(environment);
});

test('an environment keeps the credential and the parameter that it resolved to, and hides one made sensitive', async () => {
  const environment = named('secretive');
  await expect.poll(async () => JSON.stringify(await environment.details())).not.toContain('canary');
  expect(await environment.log('last')).not.toContain('canary');
  for (const setting of ['credentialstore/cloud', 'parameters/token']) {
    const { status, body } = await server.request('DELETE', `${FIXTURE_SPACE}/settings/${setting}`);
    expect([status, body.errors[0].message]).toEqual([
      409,
      expect.stringMatching(/: "secretive" \(\S+\)\.$/),
    ]);
    await server.call('DELETE', `/api/settings/${setting}`);
  }
  await endAndExpectRemoval(environment);
  expect(await environment.log('last')).toContain(
    `removed with s and ${String('token-of-the-space'.length)}`,
  );
});

test('retention keeps the state of an environment that ended without termination', async () => {
  await server.sql(
    `UPDATE environments SET ended_at = ended_at - interval '10 days' WHERE name LIKE 'ended%'`,
  );
  await server.restart({ keepEnvironmentDays: 5 });
  await expect.poll(async () => (await server.request('GET', named('ended').path)).status).toBe(404);
  const { states } = await server.call('GET', `${named('ended without termination').path}/states`);
  expect(states).toMatchObject([{ grain: 'network' }]);
});
