import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, stat, utimes } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { EXAMPLES_URL } from './address.ts';
import type { Catalog } from './catalog.ts';
import { snapshotExamples } from './examples-snapshot.ts';
import { removeGitDirectory, withGitDirectory } from './git-directory.ts';
import { GitFailure } from './git.ts';
import { PINNED_KEYS } from './known-hosts.ts';
import { type Remote, remoteOfRepository } from './remotes.ts';

const KEEP_IDLE_MS = 30 * 24 * 60 * 60 * 1000;

/** A local, bare copy of as much of a repository as has been asked for. */
export interface Mirror {
  gitDir: string;
  remote: Remote;
  /** The repository's name, for messages. */
  store: string;
}

/** Polling has an empty mirror of its own, so that a remote that is slow to answer it holds up nobody else. */
type Use = 'fetching' | 'polling';

/** Runs `work` alone on the mirror of a connected repository. */
export async function withMirror<T>(
  catalog: Catalog,
  repository: Repository,
  work: (mirror: Mirror) => Promise<T>,
  use: Use = 'fetching',
): Promise<T> {
  const { spaceId, name: store } = repository;
  return withMirrorOf(
    catalog,
    { spaceId, store, remote: await remoteOfRepository(catalog, repository) },
    work,
    use,
  );
}

/** Runs `work` alone on a space's mirror of a remote, and turns git's failure into a `Refusal`. */
export async function withMirrorOf<T>(
  catalog: Catalog,
  { spaceId, store, remote }: { spaceId: number; store: string; remote: Remote },
  work: (mirror: Mirror) => Promise<T>,
  use: Use = 'fetching',
): Promise<T> {
  const gitDir = mirrorPath(catalog, spaceId, remote.url) + (use === 'polling' ? '.poll' : '');
  try {
    const url = remote.url === EXAMPLES_URL ? (await snapshotExamples(catalog)).path : remote.url;
    return await withGitDirectory(gitDir, async () => {
      await utimes(gitDir, new Date(), new Date());
      return work({ gitDir, remote: { ...remote, url }, store });
    });
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new Refusal('invalid', {
      code: 'repository_unreadable',
      message: `Repository "${store}" could not be read: ${error.message}.`,
      hint: hintFor(error),
    });
  }
}

export async function removeMirrorIfUnused(
  catalog: Catalog,
  { spaceId, url }: Pick<Repository, 'spaceId' | 'url'>,
): Promise<void> {
  const users = await catalog.db.prisma.repository.count({ where: { spaceId, url } });
  if (users === 0) await removeGitDirectory(mirrorPath(catalog, spaceId, url));
}

/** Nothing else tells when the mirror of a direct URL, or of a removed space, has had its last use. */
export async function removeIdleMirrors({ mirrorsDir }: Catalog): Promise<void> {
  for (const name of existsSync(mirrorsDir) ? await readdir(mirrorsDir) : []) {
    const gitDir = resolve(mirrorsDir, name);
    const found = await stat(gitDir).catch(() => undefined);
    if (found && found.mtimeMs < Date.now() - KEEP_IDLE_MS) await removeGitDirectory(gitDir);
  }
}

/** A mirror answers for the commits it has without asking the remote, so spaces never share one. */
function mirrorPath(catalog: Catalog, spaceId: number, url: string): string {
  return resolve(
    catalog.mirrorsDir,
    `${String(spaceId)}-${createHash('sha256').update(url).digest('hex')}.git`,
  );
}

function hintFor({ kind, message }: GitFailure): string {
  if (kind === 'missing') return 'Install it, and start the server with it on the PATH.';
  if (kind === 'bad_key') return 'Store the whole private key in the credential, with its passphrase.';
  if (message.includes('HOST IDENTIFICATION HAS CHANGED')) {
    const file = message.includes(PINNED_KEYS)
      ? "the known_hosts of the server's user or machine"
      : "known_hosts in the server's data directory";
    return `If the host's key was meant to change, remove its line from ${file}.`;
  }
  if (
    /could not read (Username|Password)|Authentication failed|Permission denied \(|error: 403/.test(message)
  ) {
    return 'Check the URL. If the repository is private, connect it to the space with an access_token or a credential_name that may read it.';
  }
  return 'Check that the URL names a git repository that the server can reach.';
}
