import { mkdirSync, realpathSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { originKey, type Source } from '../../blueprint/source.ts';
import { addBounds, requireNoLinks } from '../../grains/sdk/bounds.ts';
import type { Command, Workspace } from '../../grains/sdk/workspace.ts';
import { openCache } from './cache.ts';
import { removeTree } from './housekeeping.ts';
import { type Isolation, pathRules, temporaryFolderFor } from './isolation.ts';
import type { Launched } from './launch.ts';
import { directoryOf, layoutOf, scratchOf } from './layout.ts';
import { openLog } from './log.ts';
import { linkFromElsewhere, occupy, removeLink, vacate } from './occupancy.ts';
import { supervise } from './supervise.ts';
import { createDeadline } from './supervisor-process.ts';
import { unpack } from './unpack.ts';
import type { WarmRunners } from './warm-runners.ts';
import type { Runner } from './zygote.ts';

/** The processes that hold Ansible's connections open between tasks. */
const KEPT_CONNECTION = /^(ssh|sshpass|ansible-connect\w*)$/;

export interface FetchedSource {
  /** The path of a .tar.gz with the repository's files at its root. */
  archive: string;
  /** The source's path from that root. */
  path: string;
  /** The time that the files get. */
  modifiedAt: Date;
}

interface WorkspaceOptions {
  /** Created when missing. Several processes may share it. */
  agentDirectory: string;
  runId: string;
  /** Of its directory in `runs/`, which no other run may be occupying. The run's id unless given. */
  name?: string;
  environmentId: string;
  spaceId: string;
  isolation: Isolation;
  /** Absent when they are turned off. */
  warmRunners?: WarmRunners | undefined;
  env: Record<string, string>;
  signal: AbortSignal;
  /** The first value for `keepUntil`. Without it, the run has no deadline until that is called. */
  keepSeconds?: number | undefined;
  fetchSource: (source: Source) => Promise<FetchedSource>;
  /** The log's sink. A command is held back until the promise settles. */
  write: (chunk: Buffer) => Promise<void>;
}

export interface OpenWorkspace extends Workspace {
  /** Has commands that name their `cwd` see the run's directory at that path. Gives whether this machine allows it. */
  showAt: (path: string) => Promise<boolean>;
  /**
   * Has the supervisor stop the run, as for a cancel, unless this is called again within `seconds`. That holds
   * even while this process is frozen, and is final: `run` rejects from then on.
   */
  keepUntil: (seconds: number) => void;
  /**
   * Ends its processes and removes its files, unless those are to be kept for a later rescue. With `follow`, it
   * hands that the removal in place of waiting for it.
   */
  close: (options?: { keep: boolean; follow?: (removal: Promise<void>) => void }) => Promise<void>;
}

const openRuns = new Set<string>();

/** Whether this process may still write to that run's directory. */
export function isOpen(runId: string): boolean {
  return openRuns.has(runId);
}

export function openWorkspace(options: WorkspaceOptions): OpenWorkspace {
  const { runId, isolation, signal } = options;
  const { landlockAbi } = isolation;
  const hasNamespaces = isolation.enabled && !landlockAbi;
  const deadline = createDeadline(options.keepSeconds);
  // Each of these calls takes less time than a trip to the thread pool would.
  mkdirSync(options.agentDirectory, { recursive: true, mode: 0o700 });
  const agentDirectory = realpathSync.native(options.agentDirectory);
  const { runs, environments, cache: caches } = layoutOf(agentDirectory);
  const directory = occupy(agentDirectory, runId, options.name ?? runId);
  const home = join(directory, 'home');
  const scratch = scratchOf(directory);
  const shared = directoryOf(environments, options.environmentId);
  const space = directoryOf(caches, options.spaceId);
  const entries = join(space, 'entries');
  for (const path of [home, scratch, shared, entries]) mkdirSync(path, { recursive: true, mode: 0o700 });

  const rules = isolation.enabled
    ? pathRules({
        hidden: [agentDirectory, ...isolation.hide],
        readOnly: [entries],
        writable: [directory, shared],
      })
    : undefined;
  const env = { ...(rules && landlockAbi && temporaryFolderFor(rules)), ...options.env };
  const log = openLog(options.write, signal);
  const fork = async (runner: Runner): Promise<Launched | string> =>
    (await options.warmRunners?.fork(runner, signal)) ?? 'the warm runner is turned off';
  const supervisor = supervise(
    {
      env,
      signal,
      write: log.write,
      deadline,
      directory,
      fork: (python) => fork({ python, env: options.env }),
    },
    rules && { ...rules, landlockAbi },
  );
  const cache = openCache({ entries, claims: join(space, 'claims'), runs, runId, directory, env, signal });
  const checkouts = new Map<string, Promise<string>>();
  const overlays = new Map<string, Promise<string>>();

  const folders = [home, scratch];
  const removeBounds = addBounds(directory);
  openRuns.add(runId);
  let shownAt = directory;
  let link: string | undefined;

  async function checkOut(source: Source, root: string): Promise<string> {
    signal.throwIfAborted();
    folders.push(root);
    const { archive, modifiedAt } = await options.fetchSource(source);
    const leftOut = await unpack(archive, root, modifiedAt);
    for (const link of leftOut) log.say(`The link ${link} points outside its repository and was left out.`);
    return root;
  }

  async function addOverlay(path: string, source: string): Promise<string> {
    await mkdir(source);
    folders.push(source);
    await supervisor.overlay(path, source);
    return source;
  }

  async function showAt(path: string): Promise<boolean> {
    if (path === directory) return true;
    const isMounted =
      hasNamespaces &&
      (await supervisor.overlay(path, directory).then(
        () => true,
        () => false,
      ));
    if (!isMounted) {
      if (!linkFromElsewhere(path, directory)) return false;
      link = path;
    }
    shownAt = path;
    return true;
  }

  return {
    isolated: isolation.enabled,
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
    async warmUp(runner) {
      const forked = await fork(runner);
      if (typeof forked === 'string') return forked;
      await supervisor.adopt(forked);
      return undefined;
    },
    getReady: supervisor.getReady,
    showAt,
    async run(command) {
      const cwd = command.cwd?.replace(directory, () => shownAt) ?? home;
      // Terraform and shells take their working directory from PWD, links and all.
      const own: Command['env'] = cwd.startsWith(directory)
        ? { HOME: home }
        : { HOME: join(shownAt, 'home'), PWD: cwd };
      const exit = await supervisor.run({ ...command, cwd, env: { ...own, ...command.env } });
      requireNoLinks(folders);
      return exit;
    },
    say: log.say,
    async overlay(path) {
      if (!/^\/var\/run\/./.test(normalize(path))) throw new Error(`${path} is not under /var/run.`);
      if (!hasNamespaces) return undefined;
      const source =
        overlays.get(path) ?? addOverlay(path, join(directory, `overlay-${String(overlays.size + 1)}`));
      overlays.set(path, source);
      return source;
    },
    cached: cache.cached,
    keepUntil: deadline.keepUntil,
    async close({ keep, follow } = { keep: false }) {
      const ended = (await supervisor.finish().finally(removeBounds)).filter(
        (name) => !KEPT_CONNECTION.test(name),
      );
      if (ended.length > 0) log.say(describeEnded(ended));
      await Promise.allSettled(checkouts.values());
      openRuns.delete(runId);
      if (link !== undefined) removeLink(link);
      await log.flush();
      if (keep) return;
      const discarded = vacate(agentDirectory, runId);
      const removal = supervisor
        .gone()
        .then(() => removeTree(discarded))
        .then(cache.release);
      if (follow) follow(removal);
      else await removal;
    },
  };
}

function describeEnded(names: string[]): string {
  const list = [...new Set(names)].join(', ');
  return `Background processes ended with the run: ${list}. To leave one running on the agent, set GRAINYARD_ISOLATION to "off".`;
}
