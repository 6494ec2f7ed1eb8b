import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, rename, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../../file-lock.ts';
import type { Workspace } from '../../grains/sdk/workspace.ts';
import { namesIn, removeTree } from './housekeeping.ts';

type CacheEntry = Parameters<Workspace['cached']>[0];

interface CacheOptions {
  /** Holds `KEY/VERSION`. A rebuild adds a version, so that runs keep the one they were given. */
  entries: string;
  /** Holds `KEY/lock`, and `KEY/VERSION.RUN` for each run that uses a version. Runs don't see it. */
  claims: string;
  /** The folder of run directories. A claim lasts no longer than its run's. */
  runs: string;
  runId: string;
  /** The run's, in which entries are built. */
  directory: string;
  env: Record<string, string>;
  signal: AbortSignal;
}

/** One run's use of its space's cache. Call `release` once the run's directory is gone. */
export function openCache(
  options: CacheOptions,
): Pick<Workspace, 'cached'> & { release: () => Promise<void> } {
  const used = new Map<string, CacheOptions>();
  return {
    async cached(entry) {
      const key = createHash('sha256').update(entry.key).digest('hex').slice(0, 32);
      const slot = { ...options, entries: join(options.entries, key), claims: join(options.claims, key) };
      used.set(key, slot);
      return obtain(slot, entry);
    },
    async release() {
      for (const slot of used.values()) await prune(slot);
    },
  };
}

async function obtain(slot: CacheOptions, { maxAgeSeconds = Infinity, build }: CacheEntry): Promise<string> {
  const builtAfter = Date.now() - maxAgeSeconds * 1000;
  await mkdir(slot.claims, { recursive: true, mode: 0o700 });
  return (
    (await claimNewest(slot, builtAfter)) ??
    withLock(
      join(slot.claims, 'lock'),
      slot,
      async () => (await claimNewest(slot, builtAfter)) ?? addVersion(slot, build),
    )
  );
}

async function claimNewest(slot: CacheOptions, builtAfter: number): Promise<string | undefined> {
  const version = await newestVersion(slot);
  if (version === 0) return undefined;
  const directory = await claim(slot, version);
  // If it is still the newest, whoever prunes it comes later, and sees the claim.
  if (version !== (await newestVersion(slot))) return claimNewest(slot, builtAfter);
  return (await lstat(directory)).mtimeMs > builtAfter ? directory : undefined;
}

async function addVersion(slot: CacheOptions, build: CacheEntry['build']): Promise<string> {
  const draft = await mkdtemp(join(slot.directory, 'build-'));
  try {
    await build(draft);
    slot.signal.throwIfAborted();
    if (!(await lstat(draft)).isDirectory()) throw new Error(`${draft} is no longer a directory.`);
    const now = new Date();
    await utimes(draft, now, now);
    await mkdir(slot.entries, { recursive: true });
    const directory = await claim(slot, (await newestVersion(slot)) + 1);
    await rename(draft, directory);
    return directory;
  } finally {
    await removeTree(draft);
  }
}

async function claim({ entries, claims, runId }: CacheOptions, version: number): Promise<string> {
  await writeFile(join(claims, `${String(version)}.${runId}`), '');
  return join(entries, String(version));
}

async function prune(slot: CacheOptions): Promise<void> {
  // Listed before the claims: see `claimNewest`.
  const superseded = new Set((await versionsOf(slot)).slice(1));
  for (const name of await namesIn(slot.claims)) {
    const [, version, runId] = /^(\d+)\.(.+)$/.exec(name) ?? [];
    if (runId === undefined) continue;
    if (existsSync(join(slot.runs, runId))) superseded.delete(Number(version));
    else await rm(join(slot.claims, name), { force: true });
  }
  for (const version of superseded) await removeTree(join(slot.entries, String(version)));
}

async function newestVersion(slot: CacheOptions): Promise<number> {
  return (await versionsOf(slot))[0] ?? 0;
}

async function versionsOf({ entries }: CacheOptions): Promise<number[]> {
  const versions = (await namesIn(entries)).map(Number).filter(Number.isInteger);
  return versions.sort((a, b) => b - a);
}
