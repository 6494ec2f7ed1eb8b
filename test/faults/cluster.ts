import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startEmbeddedPostgres } from '../../src/db/embedded/postgres.ts';
import { migrate } from '../../src/db/migrate.ts';
import { connectTo } from '../support/client.ts';
import { query } from '../support/database.ts';
import { bannerOf, spawnGrainyard } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

const TOKEN = 'a-token-for-the-fault-harness';

/** Two servers and three agents, each behind its own proxy, on a Postgres of their own. */
export async function startCluster(directory: string, leaseSeconds: number) {
  const postgres = await startPostgres(join(directory, 'postgres'));
  const exits: string[] = [];
  const env = {
    GRAINYARD_ADMIN_TOKEN: TOKEN,
    GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex'),
    GRAINYARD_LEASE_SECONDS: String(leaseSeconds),
    GRAINYARD_LOG_LEVEL: 'error',
  };

  async function startMember(name: string, args: string[]) {
    const proxy = await startProxy(postgres.url);
    let child: ReturnType<typeof spawnGrainyard>;
    let killed: unknown;
    const dataDir = join(directory, 'members', name);
    let banner = '';
    /** A process refuses to start while its database is away, so this tries again, as a service manager does. */
    async function start(tries = 20) {
      child = spawnGrainyard(args, { ...env, DATABASE_URL: proxy.url, GRAINYARD_DATA_DIR: dataDir });
      try {
        banner = await bannerOf(child);
      } catch (error) {
        if (tries === 0) throw error;
        await delay(500);
        return start(tries - 1);
      }
      const started = child;
      void started.then(({ shortMessage, stderr }) => {
        if (started !== killed) exits.push(`${name}: ${shortMessage}: ${String(stderr).slice(-2000)}`);
      });
    }
    await start();
    return {
      ...connectTo(() => /listening on (\S+)/.exec(banner)![1], TOKEN),
      ...{ name, dataDir, proxy, start },
      signal: (signal: NodeJS.Signals) => child.kill(signal),
      async kill() {
        killed = child;
        child.kill('SIGKILL');
        await child;
      },
    };
  }

  const serve = ['serve', '--port=0', '--concurrency=0'];
  const agent = (name: string, isolation: string) => [
    'agent',
    `--name=${name}`,
    '--concurrency=8',
    `--isolation=${isolation}`,
  ];
  const members = await Promise.all([
    startMember('server-1', serve),
    startMember('server-2', serve),
    startMember('east-1', agent('east', 'auto')),
    startMember('east-2', agent('east', 'off')),
    startMember('west', agent('west', 'auto')),
  ]);
  return {
    ...{ postgres, members, leaseSeconds },
    servers: members.slice(0, 2),
    agents: members.slice(2),
    /** The processes that ended by themselves. */
    exits,
    async stop() {
      await Promise.all(members.map((member) => member.kill()));
      await Promise.all(members.map(({ proxy }) => proxy.close()));
      await postgres.stop();
    },
  };
}

async function startPostgres(directory: string) {
  let postgres = await startEmbeddedPostgres(directory);
  await migrate(postgres.url);
  await query(postgres.url, 'ALTER SYSTEM SET max_connections = 300');
  async function restart(crash: boolean, downMs = 0) {
    // SIGQUIT ends Postgres with no checkpoint, so that it has to recover from its log.
    if (crash)
      process.kill(parseInt(await readFile(join(directory, 'data/postmaster.pid'), 'utf8')), 'SIGQUIT');
    await postgres.stop();
    await delay(downMs);
    postgres = await startEmbeddedPostgres(directory);
  }
  await restart(false);
  return { url: () => postgres.url, restart, stop: () => postgres.stop() };
}
