import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, playbook, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});

async function launch(grains: object, files = {}) {
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint({ grains }), ...files });
  return { space, environment: await space.launch('app') };
}

const summaryOf = async (environment) =>
  (await environment.runs())
    .map(({ grain, phase, attempt, status }) => `${grain} ${phase} ${attempt} ${status}`)
    .sort();

test('retries cover failures and time-outs, in deploy and destroy, with a pause, and then give up', async () => {
  const folder = await temporaryDirectory();
  const secondTime = (name: string) => `! mkdir ${join(folder, name)}`;
  const { environment } = await launch({
    flaky: shellGrain(secondTime('deploy'), { destroy: secondTime('destroy'), retries: 3 }),
    stuck: shellGrain('sleep 600', { timeout: 'PT0.2S', retries: 1 }),
  });
  expect((await environment.settled()).state.errors).toMatchObject([{ code: 'timed_out', path: 'stuck' }]);
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await summaryOf(environment)).toEqual([
    'flaky deploy 1 failed',
    'flaky deploy 2 succeeded',
    'flaky destroy 1 failed',
    'flaky destroy 2 succeeded',
    'stuck deploy 1 timed_out',
    'stuck deploy 2 timed_out',
  ]);
  const [first, second] = (await environment.runs()).filter(({ grain }) => grain === 'flaky');
  expect(Date.parse(second.started_at) - Date.parse(first.finished_at)).toBeGreaterThanOrEqual(1000);
});

test('cancelling a run fails its grain with no retry, and other branches go on', async () => {
  const begun = join(await temporaryDirectory(), 'begun');
  const { environment } = await launch({
    slow: shellGrain(`touch ${begun}; sleep 600`, { retries: 3, timeout: 'P100D' }),
    after: shellGrain('true', { dependsOn: 'slow' }),
    aside: shellGrain('true'),
  });
  await expect.poll(() => existsSync(begun)).toBe(true);
  const [slow, aside] = await environment.runs();
  const cancel = async ({ id }) =>
    (await server.request('POST', `${environment.path}/runs/${id}/cancel`)).status;
  expect(await cancel(slow)).toBe(202);

  const details = await environment.settled();
  expect(grainStates(details)).toEqual({ slow: 'Cancelled', after: 'Blocked', aside: 'Deployed' });
  expect(details).toMatchObject({
    computed_status: 'Active With Error',
    state: { errors: [{ code: 'cancelled' }] },
  });
  expect([await cancel(slow), await cancel(aside)]).toEqual([202, 409]);
});

test('a teardown that failed on a rotated credential succeeds once that is stored', async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      grains: { db: shellGrain('true', { destroy: 'test $PASSWORD = rotated', authentication: ['db'] }) },
    }),
  });
  const credential = (PASSWORD: string) => ({
    name: 'db',
    cloud_type: 'generic',
    credential_data: { env: { PASSWORD } },
  });
  await server.call('POST', `${space.path}/settings/credentialstore`, credential('original'));
  const environment = await space.launch('app');
  await environment.settled();
  expect((await environment.end()).computed_status).toBe('Terminating Failed');
  await server.call('PUT', `${space.path}/settings/credentialstore/db`, credential('rotated'));
  expect((await environment.end()).computed_status).toBe('Ended');
});

test('a teardown that failed on a bug in its playbook succeeds at the mended commit, even once the repository is gone', async () => {
  const { space, environment } = await launch(
    { app: ansibleGrain('up.yaml', { 'on-destroy': { source: { path: 'down.yaml' } } }) },
    { 'up.yaml': playbook({ debug: null }), 'down.yaml': playbook({ fail: null }) },
  );
  await environment.settled();
  expect((await environment.end()).computed_status).toBe('Terminating Failed');
  await space.repository.commit({ 'down.yaml': playbook({ debug: null }) });
  await server.call('POST', `${environment.path}/update_v2`, { grains: [{ path: 'app' }] });
  await server.call('DELETE', `${space.path}/repositories?repository_name=assets`);

  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await summaryOf(environment)).toEqual([
    'app deploy 1 succeeded',
    'app destroy 1 failed',
    'app destroy 2 succeeded',
  ]);
});
