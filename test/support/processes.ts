import { once } from 'node:events';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { execa } from 'execa';
import { afterFile } from './cleanup.ts';
import { connectTo } from './client.ts';
import { commandOn, type Machine } from './machines.ts';

/** The real command line in a process of its own, which is killed when the test file ends. */
export function spawnGrainyard(
  args: string[],
  env: Record<string, string> = {},
  machine: Machine = 'this machine',
) {
  const child = execa(...commandOn(machine, process.execPath, ['dist/cli/main.js', ...args]), {
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    detached: true,
    reject: false,
  });
  afterFile(async () => {
    child.kill('SIGKILL');
    await child;
  });
  return child;
}

/** What the process prints first, which says that it is ready. */
export function bannerOf(child: ReturnType<typeof spawnGrainyard>) {
  return Promise.race([
    once(child.stdout, 'data').then(String),
    child.then(({ stderr }) => Promise.reject(new Error(String(stderr)))),
  ]);
}

/** A server that can be killed and started again on the same database and data directory. */
export async function startServerProcess(env: Record<string, string>, machine?: Machine) {
  const token = 'a-token-for-this-test';
  let child: ReturnType<typeof spawnGrainyard>;
  let url: string;
  async function start(changes: Record<string, string> = {}) {
    child = spawnGrainyard(
      ['serve', '--port', '0'],
      { GRAINYARD_ADMIN_TOKEN: token, ...env, ...changes },
      machine,
    );
    url = /listening on (\S+)/.exec(await bannerOf(child))![1];
  }
  await start();
  return {
    ...connectTo(() => url, token),
    start,
    pid: () => child.pid,
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await child;
    },
  };
}

/** The command lines of the live processes that work in a directory or name it. Linux only. */
export async function processesIn(directory: string) {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const found = await Promise.all(
    pids.map(async (pid) => {
      const cwd = await readlink(`/proc/${pid}/cwd`).catch(() => '');
      const command = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
      return cwd.startsWith(directory) || command.includes(directory) ? [command.replaceAll('\0', ' ')] : [];
    }),
  );
  return found.flat();
}
