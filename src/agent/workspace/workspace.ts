import { chmod, mkdir, readdir, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { originKey, type Source } from '../../blueprint/source.ts';
import type { Workspace } from '../../grains/workspace.ts';
import { openLog } from './log.ts';
import { supervise } from './supervise.ts';
import { unpack } from './unpack.ts';

interface WorkspaceOptions {
  /** Created when missing, and removed by `close`. */
  directory: string;
  env: Record<string, string>;
  signal: AbortSignal;
  /** Gives the path of a .tar.gz with the repository's files at its root. */
  fetchSource: (source: Source) => Promise<{ archive: string; path: string }>;
  /** The log's sink. A command is held back until the promise settles. */
  write: (chunk: Buffer) => Promise<void>;
}

export async function openWorkspace(
  options: WorkspaceOptions,
): Promise<Workspace & { close: () => Promise<void> }> {
  const { signal } = options;
  await mkdir(options.directory, { recursive: true, mode: 0o700 });
  const directory = await realpath(options.directory);
  const home = join(directory, 'home');
  const scratch = join(directory, 'scratch');
  await Promise.all([home, scratch].map((path) => mkdir(path, { mode: 0o700 })));

  const log = openLog(options.write, signal);
  const checkouts = new Map<string, Promise<string>>();

  async function checkOut(source: Source, root: string): Promise<string> {
    signal.throwIfAborted();
    const leftOut = await unpack((await options.fetchSource(source)).archive, root);
    for (const link of leftOut) log.say(`The link ${link} points outside its repository and was left out.`);
    return root;
  }

  return {
    home,
    scratch,
    env: options.env,
    async checkout(source) {
      const key = originKey(source);
      const root =
        checkouts.get(key) ?? checkOut(source, join(directory, `source-${String(checkouts.size + 1)}`));
      checkouts.set(key, root);
      return { root: await root, path: (await options.fetchSource(source)).path };
    },
    run: (command) =>
      supervise(command, { cwd: home, env: { ...options.env, HOME: home }, signal, write: log.write }),
    say: log.say,
    async close() {
      await Promise.allSettled(checkouts.values());
      await remove(directory);
      await log.flush();
    },
  };
}

async function remove(directory: string): Promise<void> {
  try {
    await rm(directory, { recursive: true, force: true });
  } catch {
    await unlock(directory);
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Tools such as Go leave folders that their owner may not write to, and so cannot empty. */
async function unlock(directory: string): Promise<void> {
  // The failed removal may still be deleting other branches; whatever stays wrong, the next one reports.
  const entries = await chmod(directory, 0o700)
    .then(() => readdir(directory, { withFileTypes: true }))
    .catch(() => []);
  for (const entry of entries) {
    if (entry.isDirectory()) await unlock(join(directory, entry.name));
  }
}
