import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Refusal } from '../../problem.ts';
import type { Account } from './account.ts';
import { explainFailure, logFileIn } from './log.ts';

const POLL_MS = 20;
const SETTINGS = ['--listen_addresses=127.0.0.1', '--unix_socket_directories=', '--log_checkpoints=off'];

/** Runs its arguments, and asks for a fast shutdown when standard input closes, as it does on our `kill -9`. */
const TETHER = `
exec 4<&0
"$@" 4<&- &
postgres=$!
{ read -r _ <&4; kill -INT "$postgres"; } &
wait "$postgres"
kill "$!" 2>/dev/null
wait
`;

export interface EmbeddedPostgres {
  url: string;
  /** Resolves if Postgres ends without being asked to. */
  failure: Promise<Refusal>;
  stop(): Promise<void>;
}

export async function startPostmaster(
  directory: string,
  account: Account,
  credentials: string,
): Promise<EmbeddedPostgres> {
  for (;;) {
    const port = String(await findFreePort());
    const postgres = [...account.command('postgres'), '-p', port, '-D', `${account.directory}/data`];
    const tether = account.spawn(['/bin/sh', '-c', TETHER, 'sh', ...postgres, ...SETTINGS]);
    const ended = once(tether, 'exit');
    if (await Promise.race([becomesReady(directory, tether), ended.then(() => false)])) {
      let stopping = false;
      return {
        url: urlOf(credentials, port),
        failure: ended.then(() =>
          stopping ? new Promise<never>(() => undefined) : explainFailure(directory),
        ),
        async stop() {
          stopping = true;
          tether.stdin?.destroy();
          await ended;
        },
      };
    }
    const portWasTaken = (await readFile(logFileIn(directory), 'utf8')).includes('Address already in use');
    if (!portWasTaken) throw await explainFailure(directory);
  }
}

export function urlOf(credentials: string, port: string): string {
  return `postgresql://${credentials}@127.0.0.1:${port}/postgres`;
}

async function findFreePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Reads the status line of the lock file, as pg_ctl does. Recovery after a crash may take any time. */
async function becomesReady(directory: string, tether: ChildProcess): Promise<boolean> {
  while (tether.exitCode === null && tether.signalCode === null) {
    const lock = await readFile(path.join(directory, 'data/postmaster.pid'), 'utf8').catch(() => '');
    if (/^ready\s*$/m.test(lock)) return true;
    await delay(POLL_MS);
  }
  return false;
}
