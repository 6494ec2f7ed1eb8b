import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeAll, describe, expect, test } from 'vitest';
import { readAgentSettings } from '../../src/cli/agent-settings.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { startLoneAgent } from '../../src/server/lone-agent.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { createDatabase, createTestDatabase, query } from '../support/database.ts';
import { bannerOf, spawnGrainyard } from '../support/processes.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';

const PATIENT = { timeout: 30_000, interval: 200 };
const secrets = { DATABASE_URL: 'postgresql://127.0.0.1/none', GRAINYARD_SECRET_KEY: 'ab'.repeat(32) };

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
});

test.each([
  [{ name: 'a' }, {}, 'DATABASE_URL'],
  [{ name: 'a' }, { ...secrets, GRAINYARD_SECRET_KEY: '' }, 'GRAINYARD_SECRET_KEY'],
  [{ name: 'a', concurrency: '0' }, secrets, '--concurrency'],
  ...['', 'a\nb', ' a', 'a'.repeat(101)].map((name) => [{ name }, secrets, '--name']),
])('the settings %j are refused by name', (flags, env, named) => {
  expect(() => readAgentSettings(flags, env)).toThrow(named);
});

test("an agent's default data directory is not the server's", () => {
  expect(readAgentSettings({ name: 'a' }, secrets).dataDir).not.toBe(readSettings({}, {}).dataDir);
});

test('an agent refuses a wrong key and any schema but its own, and migrates nothing', async () => {
  const [empty, fresh, newer] = [
    await createDatabase(),
    await createTestDatabase(),
    await createTestDatabase(),
  ];
  await query(
    newer,
    "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('', '', 'next', now())",
  );
  for (const [change, code] of [
    [{ secretKey: secrets.GRAINYARD_SECRET_KEY }, 'wrong_secret_key'],
    [{ databaseUrl: empty }, 'database_not_migrated'],
    [{ databaseUrl: fresh }, 'database_not_set_up'],
    [{ databaseUrl: newer }, 'database_too_new'],
  ] as const) {
    const starting = startLoneAgent({ ...server.options, name: 'a', ...change }, pino({ level: 'silent' }));
    await expect(starting).rejects.toMatchObject({ problems: [{ code }] });
  }
  expect(await query(empty, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
});

describe('two processes with one name and one data directory', () => {
  let children: ReturnType<typeof spawnGrainyard>[];
  let space: Awaited<ReturnType<TestServer['createSpace']>>;
  let gates: string;
  const open = (gate: string) => writeFile(join(gates, gate), '');
  const east = async () =>
    (await server.call('GET', `${space.path}/agents`)).find(({ name }) => name === 'east');
  const running = async (environment) => (await environment.runs()).filter((run) => run.status === 'running');

  beforeAll(async () => {
    gates = await temporaryDirectory();
    const env = {
      DATABASE_URL: server.options.databaseUrl,
      GRAINYARD_SECRET_KEY: server.options.secretKey,
      GRAINYARD_DATA_DIR: await temporaryDirectory(),
    };
    const flags = '--name east --concurrency 1 --lease-seconds 6 --isolation off'.split(' ');
    children = [1, 2].map(() => spawnGrainyard(['agent', ...flags], env));
    for (const banner of await Promise.all(children.map(bannerOf)))
      expect(banner).toMatch(/^[^\n]*"east" is ready[^\n]*\n$/);

    const gated = (count: number, gate: string) => {
      const grain = shellGrain(`until [ -e ${gates}/${gate} ]; do sleep 0.1; done`, {
        agent: { name: 'east' },
      });
      return blueprint({
        grains: Object.fromEntries(Array.from({ length: count }, (_, n) => [`g${n}`, grain])),
      });
    };
    space = await server.createSpace({
      'blueprints/large.yaml': gated(200, 'first'),
      'blueprints/small.yaml': gated(1, 'first'),
      'blueprints/pair.yaml': gated(2, 'second'),
      'blueprints/unrouted.yaml': blueprint({ grains: { g: shellGrain('true') } }),
    });
  });

  test('share its runs alone, and a large environment does not starve a later one', async () => {
    const unrouted = await space.launch('unrouted');
    const large = await space.launch('large');
    await expect.poll(east, PATIENT).toMatchObject({
      ...{ status: 'active', errors: [], slots: 2, busy_slots: 2 },
      processes: [1, 2].map(() => ({ slots: 1, busy_slots: 1, isolated: false, draining: false })),
    });
    const small = await space.launch('small');
    expect(await small.runs()).toMatchObject([{ agent: 'east', waiting: { code: 'slots_full' } }]);

    await open('first');
    expect((await small.settled()).computed_status).toBe('Active');
    await large.end();
    const [{ started_at }] = await small.runs();
    expect((await large.runs()).filter((run) => run.started_at < started_at).length).toBeLessThan(6);
    expect(await unrouted.runs()).toMatchObject([{ agent: 'default', status: 'queued' }]);
  });

  test('one drains on SIGTERM and keeps its lease; one that is killed loses its row', async () => {
    const pair = await space.launch('pair');
    await expect.poll(() => running(pair), PATIENT).toHaveLength(2);
    const [drained, killed] = children;
    killed.kill('SIGKILL');
    // The child's own kill would follow up with SIGKILL after five seconds.
    process.kill(drained.pid, 'SIGTERM');

    // By then a lease that was not renewed has run out.
    await expect.poll(() => running(pair), PATIENT).toHaveLength(1);
    await expect
      .poll(() => server.sql('SELECT pid FROM agent_processes'), PATIENT)
      .toEqual([{ pid: drained.pid }]);
    const late = await space.launch('small');
    expect(await late.runs()).toMatchObject([{ waiting: { code: 'agent_draining' } }]);
    expect((await server.request('DELETE', '/api/settings/agents/east')).status).toBe(409);

    await open('second');
    const { exitCode, signal, stderr } = await drained;
    expect(exitCode ?? signal, stderr).toBe(0);
    const runs = await pair.runs();
    expect(runs.map((run) => run.status).sort()).toEqual(['interrupted', 'succeeded']);
    expect(JSON.parse(stderr.split('\n').findLast((line) => line.includes('run finished')))).toMatchObject({
      ...{ agent: 'east', environment: pair.id },
      run: runs.find((run) => run.status === 'succeeded').id,
    });
    expect(await late.runs()).toMatchObject([{ status: 'queued', waiting: { code: 'agent_not_connected' } }]);
    expect(await east()).toMatchObject({ status: 'disconnected', processes: [] });

    await server.call('DELETE', '/api/settings/agents/east');
    expect(await east()).toBeUndefined();
    expect((await server.request('DELETE', '/api/settings/agents/east')).status).toBe(404);
  });
});
