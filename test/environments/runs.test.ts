import { createHash, randomUUID } from 'node:crypto';
import fc from 'fast-check';
import pg from 'pg';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, playbook } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';
import { expectedToStart, scenarios } from './graphs.ts';

// The tests play the agent, against a server that has none.
let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let claimNext: ReturnType<typeof standInFor>['claimNext'];
let claim: ReturnType<typeof standInFor>['claim'];

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  space = await server.createSpace({ 'site.yaml': playbook({ debug: null }) });
  ({ claimNext, claim } = standInFor(server));
});

function launch(grains: { name: string; dependsOn: string[] }[]) {
  const source = { store: 'assets', path: 'site.yaml' };
  const spec = { source, 'on-destroy': { source } };
  const text = blueprint({
    grains: Object.fromEntries(
      grains.map(({ name, dependsOn }) => [name, ansibleGrain('', spec, dependsOn.join())]),
    ),
  });
  return space.launch('', {}, { base64_standalone_blueprint: btoa(text) });
}

const CHAIN = [
  { name: 'a', dependsOn: [] },
  { name: 'b', dependsOn: ['a'] },
];

test('with agents racing each other and an end, the stored runs keep their order and none is run twice', async () => {
  await fc.assert(
    fc.asyncProperty(scenarios(7), async ({ grains, endAt }) => {
      const environment = await launch(grains);
      const left = new Map(grains.map((grain) => [grain.name, { ...grain }]));
      const claimed: string[] = [];
      const work = async () => {
        const run = await claimNext('default');
        if (!run) return;
        claimed.push(run.id);
        const grain = left.get(run.grain);
        const fails = run.phase === 'deploy' ? grain.deployFails : grain.destroyFailures-- > 0;
        await Promise.all([1, 2].map(() => run.api.finish({ status: fails ? 'failed' : 'succeeded' })));
      };

      for (let step = 0, status = ''; status !== 'Ended'; step++) {
        expect(step).toBeLessThan(10 * grains.length + 10);
        const runs = await environment.runs();
        if (status.startsWith('Active'))
          expect(runs.map((run) => run.grain).sort()).toEqual(expectedToStart(grains).sort());
        const queued = runs.filter((run) => run.status === 'queued');
        const ends = step === endAt % 5 || queued.length === 0 ? [1, 2] : [];
        await Promise.all([
          ...[...queued, ...queued].map(work),
          ...ends.map(() => server.call('DELETE', environment.path)),
        ]);
        status = (await environment.details()).computed_status;
      }

      const runs = await environment.runs();
      const of = (grain: string, phase: string) =>
        runs.filter((run) => run.grain === grain && run.phase === phase);
      expect(new Set(claimed).size).toBe(claimed.length);
      for (const { name, dependsOn } of grains) {
        const [deploy, ...again] = of(name, 'deploy');
        const destroyed = of(name, 'destroy').filter((run) => run.status === 'succeeded');
        expect([again.length, destroyed.length]).toEqual([0, deploy?.started_at ? 1 : 0]);
        for (const other of deploy?.started_at ? dependsOn : []) {
          expect(of(other, 'deploy')[0].status).toBe('succeeded');
          expect(of(other, 'deploy')[0].finished_at <= deploy.started_at).toBe(true);
          expect(destroyed[0].finished_at <= of(other, 'destroy')[0].started_at).toBe(true);
        }
      }
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("a run's result is not stored when queueing the next run fails", async () => {
  const environment = await launch(CHAIN);
  const run = await claim((await environment.runs())[0].id);
  await server.sql(`ALTER TABLE runs ADD CONSTRAINT no_b CHECK (grain_path <> 'b') NOT VALID`);
  await expect(run.api.finish({ status: 'succeeded' })).rejects.toThrow('no_b');
  expect(await environment.runs()).toMatchObject([{ status: 'running' }]);

  await server.sql('ALTER TABLE runs DROP CONSTRAINT no_b');
  await run.api.finish({ status: 'succeeded' });
  expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'queued' }]);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('a run whose lease runs out is interrupted, and its late writes are refused', async () => {
  const environment = await launch(CHAIN);
  const run = await claim((await environment.runs())[0].id);
  await run.api.appendOutput({ offset: 0, data: Buffer.from('early') });
  await server.sql(`UPDATE runs SET lease_expires_at = now() - interval '1 minute' WHERE id = '${run.id}'`);
  expect(grainStates(await environment.settled())).toEqual({ a: 'Failed', b: 'Blocked' });

  expect(await run.api.renew(30)).toBe('closed');
  await expect(run.api.appendOutput({ offset: 5, data: Buffer.from('late') })).rejects.toThrow('has closed');
  await expect(run.api.finish({ status: 'succeeded' })).rejects.toThrow('has closed');
  expect(await environment.runs()).toMatchObject([{ status: 'interrupted', error: { code: 'interrupted' } }]);
  expect(await environment.log('a')).toBe('early');
});

const eventsOf = async (id: string) =>
  (await server.sql(`SELECT data::json FROM events WHERE data LIKE '%${id}%' ORDER BY id`)).map(
    ({ data }) => data,
  );
const startOf = (runId: string, path: string) =>
  ['queued', 'running'].map((status) => ({ type: 'run', runId, path, phase: 'deploy', status }));

test.each([
  ['lacks its tool', 'default', ['ansible'], ''],
  ['has another name', 'other', [], ''],
  ['would not wait out an interrupted run', 'default', [], "stopped_by = now() + '1 minute'"],
  ['would skip the back-off of a retry', 'default', [], "not_before = now() + '1 minute'"],
  ['would not find its source', 'default', [], 'pinned = false, spec = NULL'],
])('no run is given to an agent that %s', async (_, agent, missingKinds, setting) => {
  const environment = await launch(CHAIN);
  if (setting) await server.sql(`UPDATE runs SET ${setting} WHERE environment_id = '${environment.id}'`);
  expect(await claimNext(agent, { missingKinds })).toBeUndefined();
  expect(await environment.runs()).toMatchObject([{ status: 'queued' }]);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('a waiting claim gets the next run, with the secrets of the one before', async () => {
  const environment = await launch(CHAIN);
  const run = await claimNext('default');
  const waiting = claimNext('default', { waitSeconds: 60 });
  await run.api.finish({ status: 'succeeded', secrets: ['just learned'] });
  const next = await waiting;
  expect(next).toMatchObject({ environmentId: environment.id, grain: 'b', earlierSecrets: ['just learned'] });
  await next.api.finish({ status: 'failed' });
});

test('claims with one key all get the same run, and it starts once in the events', async () => {
  const environment = await launch([...CHAIN, { name: 'aside', dependsOn: [] }]);
  const [{ id }] = await environment.runs();
  const request = { key: randomUUID(), waitSeconds: 10 };
  const claimed = await Promise.all([1, 2, 3].map(() => claimNext('default', request)));
  expect(claimed.map((run) => run?.grain)).toEqual(['a', 'a', 'a']);
  expect(await eventsOf(id)).toEqual(startOf(id, 'a'));
  await claimed[0].api.finish({ status: 'failed' });
  expect(await claimNext('default', { key: request.key })).toBeUndefined();
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('a claim that is overtaken by another with its key gets the run of that one', async () => {
  const environment = await launch([...CHAIN, { name: 'aside', dependsOn: [] }]);
  const [, aside] = await environment.runs();
  const key = randomUUID();
  const rival = new pg.Client(server.options.databaseUrl);
  await rival.connect();
  onTestFinished(() => rival.end());
  await rival.query('BEGIN');
  await rival.query(
    "UPDATE runs SET status = 'running', claim = $1, lease_expires_at = now() + '1 min' WHERE id = $2",
    [createHash('sha256').update(key).digest('base64url'), aside.id],
  );
  const claiming = claimNext('default', { key, waitSeconds: 10 });
  const waiting =
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  await expect.poll(() => server.sql(waiting)).toHaveLength(1);
  await rival.query('COMMIT');
  expect((await claiming)?.id).toBe(aside.id);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('an accepted launch is carried out after a restart', async () => {
  const environment = await launch([{ name: 'only', dependsOn: [] }]);
  await server.restart({ concurrency: 1 });
  expect((await environment.settled()).computed_status).toBe('Active');
});
