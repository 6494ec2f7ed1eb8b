import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { originKey, type Source } from '../../blueprint/source.ts';
import type { Workspace } from '../../grains/workspace.ts';
import { openCache } from './cache.ts';
import { removeTree } from './housekeeping.ts';
import type { Isolation } from './isolation.ts';
import { directoryOf, layoutOf } from './layout.ts';
import { openLog } from './log.ts';
import { supervise } from './supervise.ts';
import { unpack } from './unpack.ts';

interface WorkspaceOptions {
  /** Created when missing. Several processes may share it. */
  agentDirectory: string;
  runId: string;
  environmentId: string;
  spaceId: string;
  isolation: Isolation;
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
  const { runId, env, signal } = options;
  await mkdir(options.agentDirectory, { recursive: true, mode: 0o700 });
  const agentDirectory = await realpath(options.agentDirectory);
  const { runs, environments, cache: caches } = layoutOf(agentDirectory);
  const directory = directoryOf(runs, runId);
  const home = join(directory, 'home');
  const scratch = join(directory, 'scratch');
  const shared = directoryOf(environments, options.environmentId);
  const space = directoryOf(caches, options.spaceId);
  const entries = join(space, 'entries');
  await Promise.all([home, scratch, shared, entries].map((path) => mkdir(path, { recursive: true, mode: 0o700 })));

  const log = openLog(options.write, signal);
  const cache = openCache({ entries, claims: join(space, 'claims'), runs, runId, env, signal });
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
    shared,
    env,
    async checkout(source) {
      const key = originKey(source);
      const root =
        checkouts.get(key) ?? checkOut(source, join(directory, `source-${String(checkouts.size + 1)}`));
      checkouts.set(key, root);
      return { root: await root, path: (await options.fetchSource(source)).path };
    },
    run: (command) => supervise(command, { cwd: home, env: { ...env, HOME: home }, signal, write: log.write }),
    say: log.say,
    overlay: () => Promise.resolve(undefined),
    cached: cache.cached,
    async close() {
      await Promise.allSettled(checkouts.values());
      await removeTree(directory);
      await cache.release();
      await log.flush();
    },
  };
}
