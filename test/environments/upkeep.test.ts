import { rename } from 'node:fs/promises';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';
import { pollRepositories } from '../../src/catalog/sync.ts';
import { openDatabase } from '../../src/db/database.ts';
import { endIfDue } from '../../src/environments/commands/end.ts';
import { removeExpired } from '../../src/environments/store/retention.ts';
import { ansibleGrain, blueprint, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const HOUR_MS = 3_600_000;
const files = {
  'blueprints/one.yaml': blueprint({ grains: { db: shellGrain('true', { destroy: 'true' }) } }),
  'blueprints/two.yaml': blueprint({
    grains: {
      app: ansibleGrain('site.yaml'),
      side: ansibleGrain('site.yaml', { source: { store: 'assets', path: 'site.yaml', branch: 'side' } }),
    },
  }),
  'site.yaml': '',
};

let server: TestServer;
let agent: ReturnType<typeof standInFor>;
let catalog;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
  const { databaseUrl, secretKey } = server.options;
  const db = openDatabase(databaseUrl, pino({ level: 'silent' }));
  catalog = { db, keyring: createKeyring(secretKey), mirrorsDir: await temporaryDirectory() };
});
afterAll(() => catalog.db.close());

async function codeOf(method: string, path: string, body?: object) {
  const reply = await server.request(method, path, body);
  return `${String(reply.status)} ${reply.body.errors?.[0].code ?? 'ok'}`;
}

async function hoursOf(environment) {
  const { start_time, retention } = (await environment.details()).state.execution;
  return retention.time && (Date.parse(retention.time) - Date.parse(start_time)) / HOUR_MS;
}

test('an end can be moved until the environment is ending, and an automatic end heeds that', async () => {
  const space = await server.createSpace(files);
  const environment = await space.launch('one', {}, { duration: 'PT1H' });
  const extend = `${environment.path}/extend`;
  await Promise.all([1, 2].map(() => server.call('PUT', extend, { duration: 'PT2H' })));
  expect(await hoursOf(environment)).toBe(5);
  expect(await codeOf('PUT', extend)).toBe('422 duration_required');
  expect(await codeOf('PUT', extend, { duration: '2h' })).toBe('422 invalid_duration');
  expect(await codeOf('PUT', extend, { duration: 'P999999Y' })).toBe('422 invalid_end');
  const schedule = `${environment.path}/scheduled_end_time?value=`;
  expect(await codeOf('PUT', `${schedule}2001-01-01T00:00:00`)).toBe('422 invalid_end');
  expect(await server.call('PUT', `${schedule}2999-01-01T00:00:00`)).toEqual({
    scheduled_end_time: '2999-01-01T00:00:00.000Z',
  });

  // As a sweep does that chose it before the extension.
  await endIfDue(catalog, environment.id);
  await agent.work(environment, () => ({}));
  expect((await environment.details()).computed_status).toBe('Active');
  await server.sql(`UPDATE environments SET scheduled_end_at = now() WHERE id = '${environment.id}'`);
  await endIfDue(catalog, environment.id);
  expect(await codeOf('PUT', extend, { duration: 'PT1H' })).toBe('409 wrong_state');
  expect(await codeOf('PUT', `${(await space.launch('one')).path}/extend`, { duration: 'PT1H' })).toBe(
    '409 no_scheduled_end',
  );
});

test('policies outlast a sync, and bind launches, plans and extensions', async () => {
  const space = await server.createSpace(files);
  const path = `${space.path}/repositories/assets/blueprints/one/policies`;
  const policies = {
    max_duration: 'PT4H',
    default_duration: 'PT1H',
    default_extend: 'PT2H',
    max_active_environments: 3,
    always_on: false,
  };
  expect(await codeOf('PUT', path, { ...policies, default_duration: 'P1D' })).toBe('422 invalid_policy');
  expect(await codeOf('PUT', path.replace('/one/', '/none/'), policies)).toBe('404 blueprint_not_found');
  await server.call('PUT', path, policies);
  await space.repository.commit({ README: '' });
  await server.call('POST', `${space.path}/repositories/assets/update`);
  expect((await server.call('GET', `${space.path}/catalog/one`)).policies).toMatchObject(policies);

  const ask = (route: string, more = {}) =>
    codeOf('POST', `${space.path}/${route}`, { blueprint_name: 'one', ...more });
  for (const route of ['plans', 'environments'])
    expect(await ask(route, { duration: 'PT5H' })).toBe('422 max_duration_exceeded');
  const environment = await space.launch('one');
  expect(await hoursOf(environment)).toBe(1);
  await server.call('PUT', `${environment.path}/extend`);
  expect(await codeOf('PUT', `${environment.path}/extend`)).toBe('422 max_duration_exceeded');
  await server.call('PUT', `${environment.path}/extend`, { duration: 'PT1H' });
  expect(await hoursOf(environment)).toBe(4);

  const racing = await Promise.all(Array.from({ length: 8 }, () => ask('environments')));
  expect(racing.sort()).toEqual([...Array(2).fill('202 ok'), ...Array(6).fill('409 too_many_environments')]);
  expect(await ask('plans')).toBe('409 too_many_environments');
  await environment.end();
  expect(await ask('plans')).toBe('200 ok');

  await server.call('PUT', path, { max_duration: 'PT4H' });
  expect(await hoursOf(await space.launch('one'))).toBe(4);
  await server.call('PUT', path, { max_duration: 'PT4H', always_on: true });
  expect(await hoursOf(await space.launch('one'))).toBeNull();
  expect(await ask('environments', { duration: 'PT1H' })).toBe('422 always_on');
});

test('a moved branch shows until an update catches up, whichever branch a grain tracks', async () => {
  const space = await server.createSpace(files);
  const { git, commit, head } = space.repository;
  const start = await head();
  await git('branch', 'side');
  const [environment, sourceless] = [await space.launch('two'), await space.launch('one')];
  await agent.work(environment);
  const row = `space_id = (SELECT id FROM spaces WHERE name = '${space.name}')`;
  async function poll() {
    await server.sql(`UPDATE repositories SET polled_at = now() - interval '1 day' WHERE ${row}`);
    await pollRepositories(catalog, 3600);
  }
  async function drift(of = environment) {
    const { asset } = (await of.details()).state.drift;
    const items = await server.call('GET', `${space.path}/environments`);
    expect(items.find(({ id }) => id === of.id).details.state.drift.asset).toEqual(asset);
    return [asset.detected, asset.deployed_commit_sha, asset.latest_commit_sha];
  }
  async function update(grain: object) {
    await server.call('POST', `${environment.path}/update_v2`, { grains: [grain] });
    await agent.work(environment);
  }
  expect(await drift()).toEqual([false, start, start]);

  await git('switch', 'side');
  const side = await commit({ 'site.yaml': '# side' });
  await git('switch', 'main');
  await poll();
  expect(await drift()).toEqual([true, start, side]);
  expect((await environment.details()).state.grains.map(({ sources }) => sources[0].latest_commit)).toEqual([
    start,
    side,
  ]);
  await update({ path: 'side' });
  expect((await drift())[0]).toBe(false);

  // An update that is ahead of the last sync is not behind.
  const main = await commit({ 'site.yaml': '# main' });
  await update({ path: 'app' });
  expect((await drift())[0]).toBe(false);
  await update({ path: 'app', commit: start });
  expect(await drift()).toEqual([true, start, main]);
  expect(await drift(sourceless)).toEqual([true, start, main]);

  const status = async () => (await server.call('GET', `${space.path}/repositories`))[0].status;
  const { path } = space.repository;
  await rename(`${path}/.git`, `${path}/away`);
  await poll();
  expect(await status()).toBe('Error');
  await rename(`${path}/away`, `${path}/.git`);
  await poll();
  expect(await status()).toBe('Connected');
});

test('a server syncs unasked, and never shows that as Syncing', async () => {
  const polling = await startTestServer({ concurrency: 0, syncSeconds: 1 });
  const space = await polling.createSpace(files);
  await polling.call('GET', `${space.path}/blueprints`);
  const commit = await space.repository.commit({ README: '' });
  const statuses = new Set();
  await expect
    .poll(async () => {
      statuses.add((await polling.call('GET', `${space.path}/repositories`))[0].status);
      return (await polling.call('GET', `${space.path}/catalog/one`)).details.commit;
    })
    .toBe(commit);
  expect([...statuses]).toEqual(['Connected']);
});

test('retention spares what is recent, and the record of whatever may still exist', async () => {
  const space = await server.createSpace(files);
  async function create(ending?: (environment) => string) {
    const environment = await space.launch('one');
    const run = await agent.claim((await environment.runs())[0].id);
    await run.api.appendOutput({ offset: 0, data: Buffer.from('deployed') });
    await agent.finish(run);
    if (ending) await server.call('DELETE', ending(environment));
    await agent.work(environment, () => ({}));
    return { ...environment, log: `${environment.path}/runs/${run.id}/log` };
  }
  const old = [
    await create(({ path }) => path),
    await create(),
    await create(({ path }) => `${path}/release`),
    await create(({ id }) => `${space.path}/environments/force/${id}`),
  ];
  await server.sql(`UPDATE runs SET finished_at = finished_at - interval '10 days'`);
  await server.sql(`UPDATE environments SET ended_at = ended_at - interval '10 days'`);
  const all = [...old, await create(({ path }) => path)];
  async function logsAfter(keepLogDays: number, keepEnvironmentDays: number) {
    await removeExpired(catalog.db.prisma, { keepLogDays, keepEnvironmentDays });
    const replies = await Promise.all(all.map(({ log }) => server.request('GET', log)));
    return replies.map(({ status, text }) => (status === 200 ? text : status));
  }
  const kept = Array(4).fill('deployed');
  expect(await logsAfter(0, 0)).toEqual(['deployed', ...kept]);
  expect(await logsAfter(9, 11)).toEqual([expect.stringContaining('was removed'), ...kept]);
  expect(await server.sql('SELECT FROM log_chunks')).toHaveLength(4);
  const counted = async () =>
    (await server.call('GET', `${space.path}/environments/v2`)).paging_info.full_count;
  expect(await counted()).toBe(5);
  expect(await logsAfter(9, 9)).toEqual([404, ...kept]);
  expect(await counted()).toBe(4);
  expect(await server.sql('SELECT FROM tallies GROUP BY space_id HAVING count(*) > 1')).toEqual([]);
});
