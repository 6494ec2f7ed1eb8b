import { createHash } from 'node:crypto';
import type { Origin } from '../blueprint/source.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import { Refusal } from '../problem.ts';
import { isLocal } from './address.ts';
import { askGit, GitFailure, runGit } from './git.ts';
import type { Mirror } from './mirror.ts';

const LISTING_TIMEOUT_SECONDS = 60;
const PREFIXES = { branch: 'refs/heads/', tag: 'refs/tags/' };
const EVERYTHING = ['+refs/heads/*:refs/all/heads/*', '+refs/tags/*:refs/all/tags/*'];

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
export async function fetchRevision(mirror: Mirror, ref: Origin['ref']): Promise<Revision> {
  if (ref?.type === 'commit') return { commit: await fetchCommit(mirror, ref.name) };
  const refs = await listRefs(mirror);
  const name = ref ? PREFIXES[ref.type] + ref.name : defaultRef(mirror, refs);
  const id = refs.ids.get(name);
  if (id === undefined) throw missingRef(mirror, refs, name);
  const commit = (await findCommit(mirror, id)) ?? (await fetchRef(mirror, name));
  if (commit === undefined) throw notFound(`In repository "${mirror.store}", ${name} points to no commit.`);
  return name.startsWith(PREFIXES.branch)
    ? { branch: name.slice(PREFIXES.branch.length), commit }
    : { commit };
}

async function fetchCommit(mirror: Mirror, id: string): Promise<string> {
  if (!/^[\da-f]{4,40}$/i.test(id)) {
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
    await fetchRefspecs(mirror, EVERYTHING);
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
  const local = `refs/fetched/${createHash('sha256').update(name).digest('hex')}`;
  await fetchRefspecs(mirror, [`+${name}:${local}`]);
  return findCommit(mirror, local);
}

async function fetchRefspecs(mirror: Mirror, refspecs: string[]): Promise<void> {
  const options = ['--quiet', '--prune', '--no-tags', '--no-recurse-submodules', '--update-shallow'];
  await runGit(['fetch', ...options, ...remoteArguments(mirror), ...refspecs], { gitDir: mirror.gitDir });
}

async function findCommit({ gitDir }: Mirror, name: string): Promise<string | undefined> {
  const answer = await askGit(['cat-file', '--batch-check'], { gitDir, input: `${name}^{commit}\n` });
  return /^([\da-f]{40}) commit /.exec(answer)?.[1];
}

async function listRefs(mirror: Mirror): Promise<RemoteRefs> {
  const listing = await askGit(
    ['ls-remote', '--symref', ...remoteArguments(mirror), 'HEAD', 'refs/heads/*', 'refs/tags/*'],
    { timeoutSeconds: LISTING_TIMEOUT_SECONDS },
  );
  const refs: RemoteRefs = { ids: new Map() };
  for (const line of listing.split('\n')) {
    const [target = '', name] = line.split('\t');
    if (name === undefined || name.endsWith('^{}')) continue;
    if (!target.startsWith('ref: ')) refs.ids.set(name, target);
    else if (name === 'HEAD') refs.head = target.slice('ref: '.length);
  }
  return refs;
}

/** Git does not hand `-c` on to the process that reads a local repository, which may be another user's. */
function remoteArguments({ remote }: Mirror): string[] {
  return [...(isLocal(remote) ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : []), '--', remote];
}

function defaultRef({ store }: Mirror, refs: RemoteRefs): string {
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
      : didYouMean(name, namesUnder(refs, PREFIXES[type])),
  );
}

function namesUnder({ ids }: RemoteRefs, prefix: string): string[] {
  return [...ids.keys()].filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

function notFound(message: string, hint?: string): Refusal {
  return new Refusal('invalid', { code: 'ref_not_found', message, hint });
}
