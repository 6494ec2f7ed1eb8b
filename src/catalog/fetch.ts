import { createHash } from 'node:crypto';
import { checkInnerPath, normalisePath } from '../blueprint/repository-path.ts';
import type { Origin } from '../blueprint/source.ts';
import { didYouMean, listNames } from '../blueprint/suggest.ts';
import { Refusal } from '../problem.ts';
import { runGitAtRemote } from './git-login.ts';
import { askGit, GitFailure } from './git.ts';
import type { Mirror } from './mirror.ts';

const LISTING_TIMEOUT_SECONDS = 60;

export interface Revision {
  branch?: string;
  commit: string;
}

interface RemoteRefs {
  /** Object ids by full name. */
  ids: Map<string, string>;
  /** The branch that HEAD points to. */
  head?: string;
}

/**
 * Brings a ref's commit into the mirror; no ref means the remote's default branch. A user's text reaches git
 * only as hexadecimal digits or as a full name that the remote itself has listed.
 */
export async function fetchRevision(
  mirror: Mirror,
  ref: Origin['ref'],
  listed?: RemoteRefs,
): Promise<Revision> {
  if (ref?.type === 'commit') return { commit: await fetchCommit(mirror, ref.name) };
  const refs = listed ?? (await listRefs(mirror));
  if (ref?.type === 'any') return fetchRevision(mirror, findRef(mirror, refs, ref.name, 'whole').ref, refs);
  const name = ref ? PREFIXES[ref.type] + ref.name : defaultRef(mirror, refs);
  const id = refs.ids.get(name);
  if (id === undefined) throw missingRef(mirror, refs, name);
  const commit = (await findCommit(mirror, id)) ?? (await fetchRef(mirror, name));
  if (commit === undefined) throw notFound(`In repository "${mirror.store}", ${name} points to no commit.`);
  return name.startsWith(PREFIXES.branch)
    ? { branch: name.slice(PREFIXES.branch.length), commit }
    : { commit };
}

/** The same for the `REF/path` of a link, which it also splits. */
export async function fetchLinked(mirror: Mirror, refAndPath: string): Promise<Revision & { path: string }> {
  const refs = await listRefs(mirror);
  const { ref, path } = findRef(mirror, refs, refAndPath, 'start');
  const problem = checkInnerPath(path || '.');
  if (problem) throw new Refusal('invalid', problem);
  return { ...(await fetchRevision(mirror, ref, refs)), path: normalisePath(path) };
}

function findRef({ store }: Mirror, refs: RemoteRefs, text: string, part: 'whole' | 'start'): RefMatch {
  const match = matchRef(text, (name) => refs.ids.has(name));
  if (match && (part === 'start' || match.path === '')) return match;
  const names = Object.values(PREFIXES).flatMap((prefix) => namesUnder(refs, prefix));
  throw notFound(
    `Repository "${store}" has no branch, tag or commit ${part === 'start' ? 'at the start of ' : ''}"${text}".`,
    suggestRef(part === 'start' ? text.replace(/\/.*/s, '') : text, names),
  );
}

async function fetchCommit(mirror: Mirror, id: string): Promise<string> {
  if (!COMMIT_ID.test(id)) {
    throw notFound(
      `"${id}" is not a commit id.`,
      'Give 4 to 40 hexadecimal digits, or use `branch` or `tag`.',
    );
  }
  let commit = await findCommit(mirror, id);
  if (commit === undefined && id.length === 40) {
    // This also finds a commit that no branch leads to, but not every host allows it.
    commit = await fetchRef(mirror, id).catch((error: unknown) => {
      if (error instanceof GitFailure && error.kind === 'failed') return undefined;
      throw error;
    });
  }
  if (commit === undefined) {
    // A mirror also holds its submodules, whose refs must not prune its own.
    const all = `refs/all/${digest(mirror.remote.url)}`;
    await fetchRefspecs(mirror, [`+refs/heads/*:${all}/heads/*`, `+refs/tags/*:${all}/tags/*`]);
    commit = await findCommit(mirror, id);
  }
  if (commit !== undefined) return commit;
  throw notFound(
    `Repository "${mirror.store}" has no commit ${id}.`,
    'Push it, or give more digits if several commits start with these. After a force-push, sync the repository.',
  );
}

async function fetchRef(mirror: Mirror, name: string): Promise<string | undefined> {
  // Under their own names, a branch `a` that has since been deleted would block a branch `a/b`.
  const local = `refs/fetched/${digest(name)}`;
  await fetchRefspecs(mirror, [`+${name}:${local}`]);
  return findCommit(mirror, local);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

async function fetchRefspecs(mirror: Mirror, refspecs: string[]): Promise<void> {
  const options = ['--quiet', '--prune', '--no-tags', '--no-recurse-submodules', '--update-shallow'];
  await runGitAtRemote(mirror, ['fetch', ...options], refspecs);
}

async function findCommit({ gitDir }: Mirror, name: string): Promise<string | undefined> {
  const answer = await askGit(['cat-file', '--batch-check'], { gitDir, input: `${name}^{commit}\n` });
  return /^([\da-f]{40}) commit /.exec(answer)?.[1];
}

export async function listRefs(mirror: Mirror): Promise<RemoteRefs> {
  const listing = await runGitAtRemote(
    mirror,
    ['ls-remote', '--symref'],
    ['HEAD', 'refs/heads/*', 'refs/tags/*'],
    { timeoutSeconds: LISTING_TIMEOUT_SECONDS },
  );
  const refs: RemoteRefs = { ids: new Map() };
  for (const line of listing.toString().split('\n')) {
    const [target = '', name] = line.split('\t');
    if (name === undefined || name.endsWith('^{}')) continue;
    if (!target.startsWith('ref: ')) refs.ids.set(name, target);
    else if (name === 'HEAD') refs.head = target.slice('ref: '.length);
  }
  return refs;
}

export function branchesOf(refs: RemoteRefs): Map<string, string> {
  return new Map(
    namesUnder(refs, PREFIXES.branch).map((name) => [name, refs.ids.get(PREFIXES.branch + name) ?? '']),
  );
}

export function defaultRef({ store }: Mirror, refs: RemoteRefs): string {
  if (refs.ids.has('HEAD')) return refs.head ?? 'HEAD';
  // A bare repository's HEAD often names `master` when only `main` was ever pushed.
  const branches = namesUnder(refs, PREFIXES.branch);
  const [first] = branches;
  if (first === undefined) throw notFound(`Repository "${store}" has no commits.`, 'Commit, then sync it.');
  if (branches.length === 1) return PREFIXES.branch + first;
  throw notFound(`Repository "${store}" has no default branch.`, `Name a branch, such as "${first}".`);
}

function missingRef({ store }: Mirror, refs: RemoteRefs, fullName: string): Refusal {
  const [type, other] = fullName.startsWith(PREFIXES.tag)
    ? (['tag', 'branch'] as const)
    : (['branch', 'tag'] as const);
  const name = fullName.slice(PREFIXES[type].length);
  return notFound(
    `Repository "${store}" has no ${type} "${name}".`,
    refs.ids.has(PREFIXES[other] + name)
      ? `"${name}" is a ${other}.`
      : suggestRef(name, namesUnder(refs, PREFIXES[type])),
  );
}

function suggestRef(name: string, names: string[]): string {
  return didYouMean(name, names) ?? `It has ${listNames(names)}.`;
}

function namesUnder({ ids }: RemoteRefs, prefix: string): string[] {
  return [...ids.keys()].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

function notFound(message: string, hint?: string): Refusal {
  return new Refusal('invalid', { code: 'ref_not_found', message, hint });
}

export const PREFIXES = { branch: 'refs/heads/', tag: 'refs/tags/' };
const COMMIT_ID = /^[\da-f]{4,40}$/i;

interface RefMatch {
  /** None for the default branch. */
  ref: Origin['ref'];
  /** What follows the ref. */
  path: string;
}

/** Finds the longest branch or tag with which `REF/path` starts, or else a commit's id. */
export function matchRef(text: string, has: (fullName: string) => boolean): RefMatch | undefined {
  const segments = text.split('/');
  for (let count = segments.length; count > 0; count--) {
    const ref = refNamed(segments.slice(0, count).join('/'), has);
    if (ref) return { ref, path: segments.slice(count).join('/') };
  }
  const [first = '', ...rest] = segments;
  if (first === 'HEAD') return { ref: undefined, path: rest.join('/') };
  return COMMIT_ID.test(first) ? { ref: { type: 'commit', name: first }, path: rest.join('/') } : undefined;
}

/** A branch outranks a tag of its name, as in `git clone --branch`. Nothing outranks a whole commit id. */
function refNamed(written: string, has: (fullName: string) => boolean): Origin['ref'] {
  if (written.length === 40 && COMMIT_ID.test(written)) return undefined;
  for (const type of ['branch', 'tag'] as const) {
    const prefix = PREFIXES[type];
    const name = written.startsWith(prefix) ? written.slice(prefix.length) : written;
    if (has(prefix + name)) return { type, name };
  }
  return undefined;
}
