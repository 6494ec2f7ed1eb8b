import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, playbook } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';
import { expectedToStart, scenarios } from './graphs.ts';

// The tests play the agent, through its gateway, against a server that has none.
let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let gateway: Gateway;
let claim: ReturnType<typeof standInFor>['claim'];

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  space = await server.createSpace({ 'site.yaml': playbook({ debug: null }) });
  ({ gateway, claim } = standInFor(server));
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
      const work = async ({ id }) => {
        const run = await claim(id);
        if (!run) return;
        claimed.push(id);
        const grain = left.get(run.grain);
        const fails = run.phase === 'deploy' ? grain.deployFails : grain.destroyFailures-- > 0;
        await Promise.all([1, 2].map(() => gateway.finish(run, { status: fails ? 'failed' : 'succeeded' })));
      };

      for (let step = 0, status = ''; status !== 'Ended'; step++) {
        expect(step).toBeLessThan(5 * grains.length + 2);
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
  await expect(gateway.finish(run, { status: 'succeeded' })).rejects.toThrow('no_b');
  expect(await environment.runs()).toMatchObject([{ status: 'running' }]);

  await server.sql('ALTER TABLE runs DROP CONSTRAINT no_b');
  await gateway.finish(run, { status: 'succeeded' });
  expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'queued' }]);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('a run whose lease runs out is interrupted, and its late writes are refused', async () => {
  const environment = await launch(CHAIN);
  const run = await claim((await environment.runs())[0].id);
  await gateway.log(run, 0, Buffer.from('early'));
  await server.sql(`UPDATE runs SET lease_expires_at = now() - interval '1 minute' WHERE id = '${run.id}'`);
  expect(grainStates(await environment.settled())).toEqual({ a: 'Failed', b: 'Blocked' });

  expect(await gateway.renew(run, 30)).toBe('closed');
  await gateway.log(run, 5, Buffer.from('late'));
  await gateway.finish(run, { status: 'succeeded' });
  expect(await environment.runs()).toMatchObject([{ status: 'interrupted', error: { code: 'interrupted' } }]);
  expect(await environment.log('a')).toBe('early');
});

const TAKER = { agent: 'default', lacking: [], token: 'taker', seconds: 30 };
const eventsOf = async (id: string) =>
  (await server.sql(`SELECT data::json FROM events WHERE data LIKE '%${id}%' ORDER BY id`)).map(
    ({ data }) => data,
  );
const startOf = (runId: string, path: string) =>
  ['queued', 'running'].map((status) => ({ type: 'run', runId, path, phase: 'deploy', status }));

test('one of the next runs is handed on, just as a claim would give it, and the rest are queued', async () => {
  const environment = await launch([...CHAIN, { name: 'c', dependsOn: ['a'] }]);
  const run = await claim((await environment.runs())[0].id);
  const handed = await gateway.finish(run, { status: 'succeeded', secrets: ['just learned'] }, TAKER);
  expect(await environment.runs()).toMatchObject([
    { status: 'succeeded' },
    { id: handed.id, status: 'running', started_at: expect.any(String) },
    { status: 'queued' },
  ]);
  const left = await server.sql(
    `SELECT FROM runs WHERE lease_expires_at > now() + '20 s' AND id = '${handed.id}'`,
  );
  expect(left).toHaveLength(1);
  expect(handed.earlierSecrets).toEqual(['just learned']);
  expect(await gateway.claimHandedOn(run, TAKER)).toEqual(handed);
  expect(await eventsOf(handed.id)).toEqual(startOf(handed.id, 'b'));

  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
  await gateway.finish(handed, { status: 'cancelled' });
});

test.each([
  ['lacks its tool', { lacking: ['ansible'] }, ''],
  ['has another name', { agent: 'other' }, ''],
  ['may have to wait out an interrupted run', {}, "quiet_at = now() + '1 minute'"],
  ['would skip the back-off of a retry', {}, 'retries_left = 1'],
])('no run is handed to an agent that %s', async (_, change, setting) => {
  const environment = await launch([...CHAIN, { name: 'aside', dependsOn: [] }]);
  const run = await claim((await environment.runs())[0].id);
  if (setting) await server.sql(`UPDATE runs SET ${setting} WHERE environment_id = '${environment.id}'`);
  const status = setting.startsWith('retries') ? 'failed' : 'succeeded';
  expect(await gateway.finish(run, { status }, { ...TAKER, ...change })).toBeUndefined();
  expect(await environment.runs()).toMatchObject([{ status }, { status: 'queued' }, { status: 'queued' }]);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
});

test('claims with one token all get the run, and it starts once in the events', async () => {
  const environment = await launch(CHAIN);
  const [{ id }] = await environment.runs();
  const claimed = await Promise.all([1, 2, 3].map(() => gateway.claim(id, { token: 'same', seconds: 30 })));
  expect(claimed.map((run) => run?.grain)).toEqual(['a', 'a', 'a']);
  expect(await eventsOf(id)).toEqual(startOf(id, 'a'));
  await gateway.finish(claimed[0], { status: 'failed' });
});

test('an accepted launch is carried out after a restart, even when its job was lost', async () => {
  const environment = await launch([{ name: 'only', dependsOn: [] }]);
  await server.sql('DELETE FROM graphile_worker._private_jobs');
  await server.restart({ concurrency: 1 });
  expect((await environment.settled()).computed_status).toBe('Active');
});
