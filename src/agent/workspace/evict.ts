import { existsSync } from 'node:fs';
import { rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../../file-lock.ts';
import { namesIn, removeTree } from './housekeeping.ts';
import { layoutOf } from './layout.ts';

const EVICTIONS_A_PASS = 20;
const LOCK_WAIT_MS = 10_000;
const ASIDE = '.evicted';

/** Removes the cache's entries that no run has claimed since a time. See `openCache` for the layout. */
export async function evictUnused(
  agentDirectory: string,
  env: Record<string, string>,
  since: number,
): Promise<void> {
  const { cache, runs } = layoutOf(agentDirectory);
  let evictions = 0;
  for (const space of await namesIn(cache)) {
    for (const name of await namesIn(join(cache, space, 'entries'))) {
      const key = name.replace(ASIDE, '');
      const claims = join(cache, space, 'claims', key);
      // Each claim and each release changes the folder's time.
      if ((await stat(claims)).mtimeMs > since || (await isClaimed(claims, runs))) continue;
      await withLock(join(claims, 'lock'), { env, signal: AbortSignal.timeout(LOCK_WAIT_MS) }, () =>
        evict(join(cache, space, 'entries', key), () => isClaimed(claims, runs)),
      );
      if (++evictions === EVICTIONS_A_PASS) return;
    }
  }
}

/** A run claims first and looks second, so once the entry is out of sight every run that has it shows a claim. */
async function evict(entry: string, isInUse: () => Promise<boolean>): Promise<void> {
  const aside = entry + ASIDE;
  await removeTree(aside);
  if (!existsSync(entry) || (await isInUse())) return;
  await rename(entry, aside);
  await ((await isInUse()) ? rename(aside, entry) : removeTree(aside));
}

async function isClaimed(claims: string, runs: string): Promise<boolean> {
  const runIds = (await namesIn(claims)).flatMap((name) => /^\d+\.(.+)$/.exec(name)?.[1] ?? []);
  return runIds.some((id) => existsSync(join(runs, id)));
}
