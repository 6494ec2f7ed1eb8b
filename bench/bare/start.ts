import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Bench } from '../row.ts';

/** Starts a program of this folder on a database, and gives its first message. */
export async function startBare(
  bench: Bench,
  file: string,
  databaseUrl: string,
): Promise<{ child: ChildProcess; greeting: string }> {
  const child = fork(new URL(file, import.meta.url), {
    env: { PATH: process.env.PATH, DATABASE_URL: databaseUrl },
    execArgv: file.endsWith('.ts') ? ['--import', 'tsx'] : [],
  });
  const gone = once(child, 'exit');
  bench.defer(() => (child.kill(), gone));
  const [greeting] = await Promise.race([once(child, 'message'), gone]);
  if (typeof greeting !== 'string') throw new Error(`${file} did not start.`);
  return { child, greeting };
}
