import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, test } from 'vitest';
import { openPool } from '../../src/db/connection.ts';
import { openDatabase } from '../../src/db/database.ts';
import { enqueue, startWorkers } from '../../src/db/queue.ts';
import { afterFile } from '../support/cleanup.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { createTestDatabase, query } from '../support/database.ts';
import { type DatabaseProxy, startProxy } from '../support/proxy.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';

const log = pino({ level: 'silent' });

async function proxiedDatabase() {
  const direct = await createTestDatabase();
  const proxy = await startProxy(() => direct);
  afterFile(() => proxy.close());
  return { direct, proxy };
}

/** A server with a run that goes on until it is released, and a grain that depends on it. */
async function startScene(beforeLaunch: (proxy: DatabaseProxy) => void = () => {}) {
  const { proxy } = await proxiedDatabase();
  const server = await startTestServer({ databaseUrl: proxy.url, log });
  const folder = await temporaryDirectory();
  const first = shellGrain(
    `cd ${folder}; mkdir begun || exit; echo before; until [ -e go ]; do sleep 0.1; done; echo after; touch done`,
  );
  const grains = { first, second: shellGrain('true', { dependsOn: 'first' }) };
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint({ grains }) });
  beforeLaunch(proxy);
  const environment = await space.launch('app');
  return {
    ...{ proxy, server, environment },
    has: (name: string) => existsSync(join(folder, name)),
    release: () => writeFile(join(folder, 'go'), ''),
  };
}

describe.concurrent('with the database away', () => {
  test.for(['refuse', 'silence'] as const)(
    'the API answers 503 and recovers, and a run that finishes meanwhile is unharmed: %s',
    async (cut, { expect }) => {
      const { proxy, server, environment, has, release } = await startScene();
      await expect.poll(() => has('begun')).toBe(true);
      proxy[cut]();
      await release();
      await expect.poll(() => has('done')).toBe(true);

      // More than the pool has connections, with and without a transaction.
      const replies = await Promise.all(
        Array.from({ length: 12 }, (_, index) =>
          server.request(index % 2 ? 'GET' : 'DELETE', environment.path),
        ),
      );
      for (const reply of replies)
        expect(reply).toMatchObject({ status: 503, body: { errors: [{ code: 'database_unavailable' }] } });

      proxy.mend();
      const status = async () =>
        (await server.request('GET', environment.path)).body.details?.computed_status;
      await expect.poll(status, { interval: 250 }).toBe('Active');
      expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
      expect(await environment.log('first')).toMatch(/before\nafter\n$/);
    },
  );

  test('a claim and a finish that commit but get no reply each count once', async ({ expect }) => {
    let wasLost = () => false;
    const { proxy, environment, has, release } = await startScene((proxy) => {
      wasLost = proxy.loseCommitReply(/status = 'running', claim/);
    });
    await expect.poll(() => has('begun')).toBe(true);
    expect(wasLost()).toBe(true);
    wasLost = proxy.loseCommitReply(/exit_code =/);
    await release();
    expect((await environment.settled()).computed_status).toBe('Active');
    expect(wasLost()).toBe(true);
    expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
  });

  test('a listener whose connection went silent hears again', async ({ expect }) => {
    const { direct, proxy } = await proxiedDatabase();
    const db = openDatabase(proxy.url, log);
    let heard = 0;
    db.notifications.subscribe('log:x', () => heard++);
    await expect.poll(() => heard).toBe(1);
    proxy.silence();
    proxy.mend();
    await expect.poll(() => heard).toBe(2);
    await query(direct, "NOTIFY grainyard, 'log:x'");
    await expect.poll(() => heard).toBe(3);
    await db.close();
  });

  test('a slow query is not taken for a lost one', async ({ expect }) => {
    const pool = openPool(await createTestDatabase(), { max: 1 });
    expect((await pool.query('SELECT 1 AS done FROM pg_sleep(4)')).rows).toEqual([{ done: 1 }]);
    await pool.end();
  });

  test('workers go on beside a long job when looking for jobs or marking one done fails', async ({
    expect,
  }) => {
    const url = await createTestDatabase();
    const db = openDatabase(url, log);
    const fail = (times: number, name: string, event: string) => `
      CREATE SEQUENCE ${name};
      CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN IF nextval('${name}') <= ${times} THEN RAISE 'failing'; END IF; RETURN NULL; END $$;
      CREATE TRIGGER ${name} BEFORE ${event} EXECUTE FUNCTION ${name}();`;
    await enqueue(db.prisma, [{ task: 'work', id: 'long' }]);
    await query(url, fail(1, 'look', 'INSERT ON graphile_worker._private_tasks'));
    await query(url, fail(3, 'mark', 'DELETE ON graphile_worker._private_jobs'));

    const underWay = new Map<string, () => void>();
    const work = (id: string) => new Promise<void>((finish) => underWay.set(id, finish));
    const workers = startWorkers(url, { work }, 2, log);
    await expect.poll(() => underWay.has('long')).toBe(true);
    // With some to spare: a runner that is being replaced may drop a job, for the sweep to replace.
    await enqueue(
      db.prisma,
      Array.from({ length: 30 }, (_, id) => ({ task: 'work', id: String(id) })),
    );
    for (let round = 0; round < 10; round++) {
      await expect.poll(() => underWay.size).toBeGreaterThan(1);
      const [id, finish] = [...underWay][1];
      underWay.delete(id);
      finish();
    }
    await expect.poll(() => query(url, 'SELECT FROM mark WHERE last_value > 3')).toHaveLength(1);
    const stopped = workers.stop();
    for (const finish of underWay.values()) finish();
    await Promise.all([stopped, db.close()]);
  });

  test("a process frozen with an environment's lock holds up no other, and loses the lock", async ({
    expect,
  }) => {
    const server = await startTestServer({ concurrency: 0 });
    const space = await server.createSpace({
      'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true') } }),
    });
    const [held, other] = [await space.launch('app'), await space.launch('app')];
    const pool = openPool(server.options.databaseUrl, { max: 1 });
    const frozen = await pool.connect();
    await frozen.query(`BEGIN; SELECT FROM environments WHERE id = '${held.id}' FOR NO KEY UPDATE`);
    await server.sql("UPDATE runs SET status = 'running', lease_expires_at = now()");

    await other.settled();
    expect([await held.runs(), await other.runs()]).toMatchObject([
      [{ status: 'running' }],
      [{ status: 'interrupted' }],
    ]);
    await held.settled();
    expect(await held.runs()).toMatchObject([{ status: 'interrupted' }]);
    frozen.release(true);
    await pool.end();
  });
});

test('a stall of the process itself is not taken for a silent database', async ({ expect }) => {
  const pool = openPool(await createTestDatabase(), { max: 1 });
  const reply = pool.query('SELECT 1 AS done');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3100);
  expect((await reply).rows).toEqual([{ done: 1 }]);
  await pool.end();
});
