import { mkdir, realpath, rename, rm, stat, symlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { isJsonObject } from '../../json.ts';
import { isWithin } from '../sdk/bounds.ts';
import type { Run } from '../sdk/run.ts';
import { readText, replaceFile } from './files.ts';

const POLL_MS = 200;

/** In the scratch directory, newest first. The first two are links to where Terraform writes. */
const ERRORED = 'errored.tfstate';
const LIVE = 'live.tfstate';
const LAST_WHOLE = 'last-whole.tfstate';

/** Stored in place of the state before an apply with another backend, so that destroy knows there was one. */
export const KEPT_ELSEWHERE = JSON.stringify({ note: "This grain's state is in its own backend." });

/** Terraform rewrites its state in place, so a file may be empty or cut short at any moment. */
export async function findState(scratch: string): Promise<string | undefined> {
  for (const name of [ERRORED, LIVE, LAST_WHOLE]) {
    const file = await realpath(join(scratch, name)).catch(() => undefined);
    // A link to another run's state would hand it to this environment.
    if (file === undefined || !isWithin(await realpath(dirname(scratch)), file)) continue;
    const text = await readText(file);
    if (isWholeState(text)) return text;
  }
  return undefined;
}

export function isWholeState(text = ''): boolean {
  const state = parseJsonText(text);
  return isJsonObject(state) && typeof state.serial === 'number' && 'lineage' in state;
}

/** Terraform writes this file beside the module when its backend fails, whichever that is. */
export async function expectErroredState(folder: string, scratch: string): Promise<void> {
  await rm(join(folder, ERRORED), { force: true });
  await symlink(relative(scratch, join(folder, ERRORED)), join(scratch, ERRORED));
}

/** Puts the stored state in the scratch directory, and gives the settings of a local backend that finds it there. */
export async function restoreState(
  stored: string | undefined,
  { folder, scratch, workspace }: Record<'folder' | 'scratch' | 'workspace', string>,
): Promise<Record<string, string>> {
  const states = join(scratch, 'states');
  const fileOf = (name: string): string => join(states, encodeURIComponent(name), 'terraform.tfstate');
  const file = fileOf(workspace);
  // A script may have left a link here.
  await rm(states, { recursive: true, force: true });
  await mkdir(dirname(file), { recursive: true });
  if (stored !== undefined) await replaceFile(file, stored);
  await symlink(relative(scratch, file), join(scratch, LIVE));
  // Relative, because a saved plan holds them and is applied by another run.
  return { path: relative(folder, fileOf('default')), workspace_dir: relative(folder, states) };
}

/** Stores each new whole state while `work` goes on, and the last one however it ends. One that was printed is the newest. */
export async function keepingState<T>(
  run: Run,
  stored: string | undefined,
  printed: () => string | undefined,
  work: () => Promise<T>,
): Promise<T> {
  let saved = stored;
  let seen = '';
  const done = new AbortController();

  async function save(): Promise<void> {
    const state = isWholeState(printed()) ? printed() : await findState(run.scratch);
    if (state === undefined || state === saved) return;
    // A full disk must not keep the state from the database.
    await keepCopy(state, run.scratch).catch(() => undefined);
    await run.saveState(state);
    saved = state;
  }

  async function saveIfChanged(): Promise<void> {
    const { mtimeMs, size } = await stat(join(run.scratch, LIVE));
    const stamp = [mtimeMs, size].join();
    if (stamp !== seen) await save();
    seen = stamp;
  }

  async function watch(): Promise<void> {
    while (await delay(POLL_MS, true, { signal: done.signal }).catch(() => false)) {
      // The next turn tries again, and the last save reports what still fails.
      await saveIfChanged().catch(() => undefined);
    }
  }

  const watching = watch();
  try {
    return await work();
  } finally {
    done.abort();
    await watching;
    await save();
  }
}

async function keepCopy(state: string, scratch: string): Promise<void> {
  const copy = join(scratch, LAST_WHOLE);
  await replaceFile(`${copy}.new`, state);
  await rename(`${copy}.new`, copy);
}
