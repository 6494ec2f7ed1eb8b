import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Refusal } from '../../problem.ts';

/** Holds the output of the latest Postgres program. */
export function logFileIn(directory: string): string {
  return path.join(directory, 'postgres.log');
}

export async function explainFailure(directory: string): Promise<Refusal> {
  const file = logFileIn(directory);
  const lines = (await readFile(file, 'utf8').catch(() => '')).trim().split('\n');
  const cause = lines.findLast((line) => /FATAL|PANIC|error/.test(line)) ?? lines.at(-1) ?? '';
  return new Refusal('conflict', {
    code: 'embedded_postgres_failed',
    message: `The embedded Postgres stopped: ${cause}`,
    hint: `Its log is ${file}. To use another Postgres, set DATABASE_URL.`,
  });
}
