import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { Refusal } from '../../problem.ts';

const PATIENCE_MS = 60_000;
const POLL_MS = 50;

/** Clears the way after a crash: the last Postgres may still be shutting down, or have left its lock file. */
export async function stopLeftover(cluster: string): Promise<void> {
  const lockFile = path.join(cluster, 'postmaster.pid');
  const [pid, , , port] = (await readFile(lockFile, 'utf8').catch(() => '')).split('\n');
  if (pid && port) await stopPostmaster(Number(pid), port);
  await rm(lockFile, { force: true });
}

async function stopPostmaster(pid: number, port: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  // After a reboot the number may belong to any process, which must get no signal.
  while ((await readCommandLine(pid)).includes(`postgres -p ${port} `)) {
    if (Date.now() > deadline) {
      throw new Refusal('conflict', {
        code: 'embedded_postgres_busy',
        message: `The Postgres of an earlier start (process ${String(pid)}) does not stop.`,
        hint: 'End that process and start again.',
      });
    }
    try {
      process.kill(pid, 'SIGINT');
    } catch {
      // It has just ended, or belongs to another user: the next round tells which.
    }
    await delay(POLL_MS);
  }
}

async function readCommandLine(pid: number): Promise<string> {
  if (process.platform !== 'linux') {
    return (await execa('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { reject: false })).stdout;
  }
  return (await readFile(`/proc/${String(pid)}/cmdline`, 'utf8').catch(() => '')).replaceAll('\0', ' ');
}
