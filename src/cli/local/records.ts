import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Installation } from '../session/session.ts';
import type { StorePlace } from './supplies.ts';

// The server knows only snapshots. So that an environment can follow the files behind them, each space has a record.

type Space = Pick<Installation, 'directory' | 'space'>;

/** Where an environment's files are. */
export interface Origin {
  root: string;
  /** The blueprint. */
  file: string;
  /** Those that were given with --store. */
  stores: [name: string, place: StorePlace][];
}

/** Stored data. */
export interface RunRecord extends Origin {
  /** The environment's. */
  id: string;
  /** As it was given with --name. */
  name?: string;
  /** It was launched with --rm. */
  isTemporary?: boolean;
  /** The names of the inputs that have been given. The others follow the blueprint's defaults. */
  inputs: string[];
}

export async function readRecord(space: Space): Promise<RunRecord | undefined> {
  const text = await readFile(fileOf(space), 'utf8').catch(() => undefined);
  return text === undefined ? undefined : (JSON.parse(text) as RunRecord);
}

export async function listRecords(directory: string): Promise<{ space: string; record: RunRecord }[]> {
  const names = await readdir(path.join(directory, 'records')).catch(() => []);
  const found = [];
  for (const space of names.flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? [])) {
    const record = await readRecord({ directory, space });
    if (record) found.push({ space, record });
  }
  return found;
}

export async function writeRecord(space: Space, record: RunRecord): Promise<void> {
  const file = fileOf(space);
  await mkdir(path.dirname(file), { recursive: true });
  // A store's URL may hold a login.
  await writeFile(`${file}.${String(process.pid)}`, JSON.stringify(record), { mode: 0o600, flush: true });
  await rename(`${file}.${String(process.pid)}`, file);
}

export function removeRecord(space: Space): Promise<void> {
  return rm(fileOf(space), { force: true });
}

function fileOf({ directory, space }: Space): string {
  return path.join(directory, 'records', `${space}.json`);
}
