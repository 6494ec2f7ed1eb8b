import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startEmbeddedPostgres } from '../../src/db/embedded/postgres.ts';
import { migrate } from '../../src/db/migrate.ts';
import { startBalancer } from '../support/balancer.ts';
import { connectTo } from '../support/client.ts';
import { query } from '../support/database.ts';
import { bannerOf, spawnGrainyard } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

const TOKEN = 'a-token-for-the-fault-harness';

/**
 * Two servers and three agents on a Postgres of their own. Each is behind its own proxy. That leads to Postgres, or for
 * an agent with a token to a load balancer.
 */
export async function startCluster(directory: string, leaseSeconds: number) {
  const postgres = await startPostgres(join(directory, 'postgres'));
  const exits: string[] = [];
  const secrets = { GRAINYARD_ADMIN_TOKEN: TOKEN, GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex') };
  const env = {
    GRAINYARD_OFFLINE_SECONDS: String(2 * leaseSeconds),
    GRAINYARD_LEASE_SECONDS: String(leaseSeconds),
    GRAINYARD_LOG_LEVEL: 'error',
  };

  async function startMember(name: string, args: string[], token?: string) {
    const proxy = await startProxy(token ? () => balancer.url : postgres.url);
    const access = token
      ? { GRAINYARD_URL: proxy.url, GRAINYARD_AGENT_TOKEN: token }
      : { ...secrets, DATABASE_URL: proxy.url };
    let child: ReturnType<typeof spawnGrainyard>;
    let killed: unknown;
    const dataDir = join(directory, 'members', name);
    let banner = '';
    /** A process refuses to start while its database is away, so this tries again, as a service manager does. */
    async function start(tries = 20) {
      child = spawnGrainyard(args, { ...env, ...access, GRAINYARD_DATA_DIR: dataDir });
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
  const servers = await Promise.all([startMember('server-1', serve), startMember('server-2', serve)]);
  const balancer = await startBalancer(() => servers.map(({ url }) => url()), leaseSeconds * 1000);
  const tokenOf = async (name: string) =>
    (await servers[0].call('POST', '/api/settings/agents', { name })).token;
  const [east, west] = [await tokenOf('east'), await tokenOf('west')];
  const agents = await Promise.all([
    startMember('east-1', agent('east', 'auto')),
    startMember('east-2', agent('east', 'off'), east),
    startMember('west', agent('west', 'auto'), west),
  ]);
  const members = [...servers, ...agents];
  return {
    ...{ postgres, members, servers, agents, balancer, leaseSeconds },
    /** The processes that ended by themselves. */
    exits,
    async stop() {
      await Promise.all(members.map((member) => member.kill()));
      await Promise.all(members.map(({ proxy }) => proxy.close()));
      balancer.close();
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
