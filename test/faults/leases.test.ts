import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeAll, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { processesIn } from '../support/processes.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

// The built-in agent runs most grains. The tests themselves play the agent named `absent`.
let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let standIn: ReturnType<typeof standInFor>;
beforeAll(async () => {
  server = await startTestServer({ log: pino({ level: 'silent' }) });
  await server.sql("INSERT INTO agents (name) VALUES ('absent')");
  space = await server.createSpace();
  standIn = standInFor(server);
});

const launch = (grains: object) =>
  space.launch('', {}, { base64_standalone_blueprint: btoa(blueprint({ grains })) });
const played = (more = {}) => shellGrain('true', { destroy: 'true', agent: { name: 'absent' }, ...more });
const summaryOf = async (environment) =>
  (await environment.runs()).map(({ grain, phase, status }) => `${grain} ${phase} ${status}`);

test.concurrent(
  "an interrupted grain's retry and destroy wait out the grace, or until its agent finds no process",
  async ({ expect }) => {
    const environment = await launch({ a: played({ retries: 1 }) });
    const latest = async () => (await environment.runs()).at(-1).id;
    async function interrupt(id: string) {
      await server.sql(`UPDATE runs SET lease_expires_at = now(), grace_seconds = 600 WHERE id = '${id}'`);
      await expect
        .poll(async () => (await summaryOf(environment)).at(-1), { interval: 250 })
        .not.toMatch('running');
      await server.sql(`UPDATE runs SET not_before = NULL WHERE environment_id = '${environment.id}'`);
    }

    const first = await standIn.claim(await latest());
    await interrupt(first.id);
    expect(await standIn.claim(await latest())).toBeUndefined();
    await (await standIn.apiOf('absent')).recover({ runId: first.id, processesStopped: true });
    const second = await standIn.claim(await latest());

    await interrupt(second.id);
    await server.call('DELETE', environment.path);
    expect(await standIn.claim(await latest())).toBeUndefined();
    await server.sql(
      `UPDATE runs SET stopped_by = stopped_by - interval '601 seconds' WHERE id = '${second.id}'`,
    );
    await standIn.finish(await standIn.claim(await latest()));
    expect(await summaryOf(environment)).toEqual([
      'a deploy interrupted',
      'a deploy interrupted',
      'a destroy succeeded',
    ]);
  },
);

test.concurrent(
  'a run whose result cannot be stored fails at once, without waiting for its lease',
  async ({ expect }) => {
    await server.sql("ALTER TABLE runs ADD CHECK (grain_path <> 'unstorable' OR status <> 'succeeded')");
    const environment = await launch({ unstorable: shellGrain('true') });
    await environment.settled();
    expect(await environment.runs()).toMatchObject([{ status: 'failed', error: { code: 'internal_error' } }]);
  },
);

test.concurrent(
  'ending twice at once while launching stops what runs, and destroys it once',
  async ({ expect }) => {
    const folder = await temporaryDirectory();
    const environment = await launch({
      a: shellGrain(`cd ${folder}; touch begun; sleep 600`, { destroy: 'true', retries: 2 }),
      b: shellGrain('true', { destroy: 'true', dependsOn: 'a' }),
    });
    await expect.poll(() => existsSync(join(folder, 'begun'))).toBe(true);
    const ended = await Promise.all([environment.end(), environment.end()]);
    expect(ended).toMatchObject([{ computed_status: 'Ended' }, { computed_status: 'Ended' }]);
    expect(await summaryOf(environment)).toEqual(['a deploy cancelled', 'a destroy succeeded']);
    expect(await processesIn(folder)).toEqual([]);
  },
);

test.concurrent.for(['before', 'with', 'after'])(
  "an end that comes %s the last grain's finish destroys it once",
  async (order, { expect }) => {
    const environment = await launch({ a: played() });
    const run = await standIn.claim((await environment.runs())[0].id);
    const end = () => server.call('DELETE', environment.path);
    if (order === 'before') await end();
    await Promise.all([standIn.finish(run), order === 'with' && end()]);
    if (order === 'after') await end();
    await standIn.finish(await standIn.claim((await environment.runs())[1].id));
    expect((await environment.details()).computed_status).toBe('Ended');
    expect(await summaryOf(environment)).toEqual(['a deploy succeeded', 'a destroy succeeded']);
  },
);
