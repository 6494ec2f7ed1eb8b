import { posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { CommitFiles } from '../../sdk/discovery.ts';
import { readSteps, type Step } from './steps.ts';

export interface Playbook {
  path: string;
  steps: Step[];
}

/** What a playbook does, with everything that it includes. */
export interface Reach {
  plays: Extract<Step, { type: 'play' }>[];
  /** Each output, and whether it is certain. */
  exports: Map<string, boolean>;
  /** Variables set by `set_fact` or `register`. */
  assigned: Set<string>;
  switchesUser: boolean;
  endsEarly: boolean;
  hasInventory: boolean;
}

/** Where a file is included from, which decides what its relative names mean. */
interface IncludeContext {
  path: string;
  playbookFolder: string;
  roleFolder?: string;
  certain: boolean;
}

const MAX_DEPTH = 20;
const MAX_STEPS = 10_000;

/** Each round reads, in one batch, the files that the playbooks turned out to need. */
export async function followPlaybooks(
  playbooks: Playbook[],
  files: CommitFiles,
): Promise<Map<string, Reach>> {
  const settingsOf = await readSettings(
    playbooks.map(({ path }) => path),
    files,
  );
  const known = new Map(playbooks.map(({ path, steps }) => [path, steps]));
  const reaches = new Map<string, Reach>();
  let pending = playbooks.map(({ path }) => path);
  for (let round = 0; round < MAX_DEPTH && pending.length > 0; round++) {
    const needs = new Map<string, string[]>();
    for (const path of pending) {
      const { reach, unread } = walk(path, known, files.paths, settingsOf(path));
      reaches.set(path, reach);
      if (unread.length > 0) needs.set(path, unread);
      await yieldToEventLoop();
    }
    const wanted = new Set([...needs.values()].flat());
    for (const path of wanted) known.set(path, []);
    for await (const { path, text } of files.read(wanted)) known.set(path, readSteps(text));
    pending = [...needs.keys()];
  }
  return reaches;
}

function walk(
  playbook: string,
  known: ReadonlyMap<string, Step[]>,
  paths: ReadonlySet<string>,
  { hasInventory, roleFolders }: Settings,
): { reach: Reach; unread: string[] } {
  const reach: Reach = {
    plays: [],
    exports: new Map(),
    assigned: new Set(),
    switchesUser: false,
    endsEarly: false,
    hasInventory,
  };
  const unread: string[] = [];
  // A repository's own inventory may leave any play without hosts.
  const start = { path: playbook, playbookFolder: posix.dirname(playbook), certain: !hasInventory };
  // A Map's iterator also visits what is added on the way, and its keys end cycles.
  const sites = new Map<string, IncludeContext>([['', start]]);
  let budget = MAX_STEPS;
  for (const site of sites.values()) {
    const steps = known.get(site.path);
    if (!steps) unread.push(site.path);
    for (const step of steps ?? []) {
      if (--budget < 0) return { reach: { ...reach, endsEarly: true }, unread };
      const from = { ...site, certain: site.certain && step.certain };
      record(step, from.certain, reach);
      for (const next of locate(step, from, paths, roleFolders)) sites.set(JSON.stringify(next), next);
    }
  }
  return { reach, unread };
}

function record(step: Step, certain: boolean, reach: Reach): void {
  if (step.type === 'play') reach.plays.push(step);
  if (step.type === 'switch_user') reach.switchesUser = true;
  if (step.type === 'end') reach.endsEarly = true;
  if (step.type === 'assign') for (const name of step.names) reach.assigned.add(name);
  if (step.type === 'export')
    for (const name of step.names) reach.exports.set(name, certain || reach.exports.get(name) === true);
}

/** The files that a step runs, searched for as Ansible does. A name that Jinja computes matches none. */
function locate(
  step: Step,
  from: IncludeContext,
  paths: ReadonlySet<string>,
  roleFolders: string[],
): IncludeContext[] {
  const here = posix.dirname(from.path);
  const find = (folders: string[], name: string, endings = ['']): string[] =>
    folders
      .flatMap((folder) => endings.map((ending) => posix.join(folder, withoutPlaybookDir(name) + ending)))
      .filter((path) => paths.has(path))
      .slice(0, 1);

  if (step.type === 'playbook')
    return find([here], step.file).map((path) => ({ ...from, path, playbookFolder: posix.dirname(path) }));
  if (step.type === 'tasks') {
    const inRole = from.roleFolder === undefined ? [] : [`${from.roleFolder}/tasks`];
    return find([here, ...inRole, from.playbookFolder], step.file).map((path) => ({ ...from, path }));
  }
  if (step.type !== 'role') return [];
  const siblings = from.roleFolder === undefined ? [] : [posix.dirname(from.roleFolder)];
  for (const parent of [`${from.playbookFolder}/roles`, ...roleFolders, ...siblings, from.playbookFolder]) {
    const roleFolder = posix.join(parent, withoutPlaybookDir(step.name));
    const inRole = (name: string): string[] => find([roleFolder], name, ['.yml', '.yaml', '']);
    const handlers = inRole('handlers/main').map((path) => ({ ...from, path, roleFolder, certain: false }));
    const own = [...inRole('meta/main'), ...inRole(`tasks/${step.file}`)];
    if (own.length > 0) return [...own.map((path) => ({ ...from, path, roleFolder })), ...handlers];
  }
  return [];
}

/** The playbook's folder is among those searched. */
function withoutPlaybookDir(name: string): string {
  return name.replace(/^\{\{ *playbook_dir *\}\}\//, '');
}

/** What the `ansible.cfg` that a run would use says. */
interface Settings {
  hasInventory: boolean;
  /** From the repository's root. */
  roleFolders: string[];
}

const FILE = 'ansible.cfg';

/** Gives a look-up by playbook. The file beside a playbook outranks the one at the root. */
async function readSettings(
  playbooks: string[],
  files: CommitFiles,
): Promise<(playbook: string) => Settings> {
  const beside = (playbook: string): string => posix.join(posix.dirname(playbook), FILE);
  const byPath = new Map<string, Settings>();
  for await (const { path, text } of files.read(new Set([FILE, ...playbooks.map(beside)]))) {
    const folders = /^roles_path[ \t]*[=:](.*)/m.exec(text)?.[1]?.split(':') ?? [];
    byPath.set(path, {
      hasInventory: /^inventory[ \t]*[=:][ \t]*\S/m.test(text),
      roleFolders: folders.map((folder) => posix.join(posix.dirname(path), folder.trim())),
    });
  }
  return (playbook) =>
    byPath.get(beside(playbook)) ?? byPath.get(FILE) ?? { hasInventory: false, roleFolders: [] };
}
