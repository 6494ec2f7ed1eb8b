import { requireVersion, versionOf } from '../access/versions.ts';
import { parseRemoteUrl } from '../blueprint/remote-url.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import type { Repository } from '../db/generated/client.ts';
import { notify } from '../db/notifications.ts';
import { type Problem, Refusal } from '../problem.ts';
import { checkBranch, checkName, checkUrl } from './address.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { removeMirrorIfUnused } from './mirror.ts';
import { remoteOfRepository, TOKEN_PURPOSE } from './remotes.ts';
import { enqueueSyncs } from './sync.ts';

const SYNC_WAIT_MS = 30_000;

/** At most one of the two. Null, in an edit, removes the login. */
interface GivenLogin {
  accessToken?: string | null;
  credentialName?: string | null;
}

export async function connectRepository(
  catalog: Catalog,
  space: SpaceRef,
  {
    name,
    url,
    branch,
    registersFiles,
    ...given
  }: { name: string; url: string; branch?: string; registersFiles?: boolean } & GivenLogin,
): Promise<void> {
  checkName(name);
  checkUrl(url);
  if (branch !== undefined) checkBranch(branch);
  const login = await loginColumns(catalog, space, url, given);
  await catalog.db.prisma.$transaction(async (queries) => {
    const data = { spaceId: space.id, name, url, branch, registersFiles, ...login };
    const created = await queries.repository.createManyAndReturn({ data, skipDuplicates: true });
    if (created.length === 0) {
      throw new Refusal('conflict', {
        code: 'repository_exists',
        message: `Space "${space.name}" already has a repository "${name}".`,
        hint: 'Choose another name, or edit or sync that repository.',
        path: 'repository_name',
      });
    }
    await enqueueSyncs(queries, created);
  });
}

/** Changes what is given, and syncs. A null `branch` goes back to following the default branch. */
export async function editRepository(
  catalog: Catalog,
  space: SpaceRef,
  name: string,
  {
    url,
    branch,
    registersFiles,
    version,
    ...given
  }: { url?: string; branch?: string | null; registersFiles?: boolean; version?: string } & GivenLogin,
): Promise<void> {
  if (url !== undefined) checkUrl(url);
  if (typeof branch === 'string') checkBranch(branch);
  const before = pickRepository(await listRepositories(catalog, space), space, name);
  // A login stays with its host: whoever may change the URL need not know the secret.
  const keepsLogin =
    given.accessToken === undefined &&
    given.credentialName === undefined &&
    (url === undefined || parseRemoteUrl(url)?.base === parseRemoteUrl(before.url)?.base);
  const login = keepsLogin ? {} : await loginColumns(catalog, space, url ?? before.url, given);
  await catalog.db.prisma.$transaction(async (queries) => {
    await queries.$executeRaw`SELECT FROM repositories WHERE id = ${before.id} FOR NO KEY UPDATE`;
    const current = await queries.repository.findUnique({ where: { id: before.id } });
    if (current) requireVersion(`The repository "${name}"`, versionOfRepository(current), version);
    const edited = await queries.repository.updateManyAndReturn({
      where: { id: before.id },
      data: {
        url,
        branch,
        registersFiles,
        ...login,
        status: 'syncing',
        error: null,
        syncRequest: { increment: 1 },
      },
    });
    await enqueueSyncs(queries, edited);
  });
  if (url !== undefined) await removeMirrorIfUnused(catalog, before);
}

export function versionOfRepository({ id, url, branch, accessToken, credentialName }: Repository): string {
  return versionOf(id, url, branch, accessToken, credentialName);
}

async function loginColumns(
  catalog: Catalog,
  space: SpaceRef,
  url: string,
  { accessToken = null, credentialName = null }: GivenLogin,
): Promise<Pick<Repository, 'accessToken' | 'credentialName'>> {
  if (accessToken !== null && credentialName !== null) {
    throw new Refusal('invalid', {
      code: 'invalid_login',
      message: 'The repository has both an access_token and a credential_name.',
      hint: 'Keep one.',
      path: 'credential_name',
    });
  }
  const sealed = accessToken === null ? null : catalog.keyring.seal(TOKEN_PURPOSE, accessToken);
  const columns = { accessToken: sealed, credentialName };
  // Refuses now what every sync would.
  await remoteOfRepository(catalog, { spaceId: space.id, url, ...columns }).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    const path = credentialName === null ? 'access_token' : 'credential_name';
    throw new Refusal(
      error.reason,
      error.problems.map((problem) => ({ ...problem, path })),
    );
  });
  return columns;
}

export function requestSync(catalog: Catalog, space: SpaceRef, name: string): Promise<void> {
  return editRepository(catalog, space, name, {});
}

/** Environments keep their pinned trees, so they can still be torn down. */
export async function removeRepository(catalog: Catalog, space: SpaceRef, name: string): Promise<void> {
  const { id, url } = pickRepository(await listRepositories(catalog, space), space, name);
  await catalog.db.prisma.$transaction(async (queries) => {
    await queries.repository.deleteMany({ where: { id } });
    await notify(queries, `repositories:${String(space.id)}`);
  });
  await removeMirrorIfUnused(catalog, { spaceId: space.id, url });
}

export function listRepositories(catalog: Catalog, space: SpaceRef): Promise<Repository[]> {
  return catalog.db.prisma.repository.findMany({ where: { spaceId: space.id }, orderBy: { name: 'asc' } });
}

/** Which syncs to wait for: those of the repository `only`, or else of all. */
interface SyncWait {
  only?: string;
  milliseconds?: number;
}

/** Lists the space's repositories once they have synced or have had time to. */
export async function listAfterSyncs(
  catalog: Catalog,
  space: SpaceRef,
  { only, milliseconds = SYNC_WAIT_MS }: SyncWait,
): Promise<Repository[]> {
  const isAwaited = ({ name, status }: Repository): boolean =>
    status === 'syncing' && name === (only ?? name);
  let repositories: Repository[] = [];
  await catalog.db.notifications.until(
    `repositories:${String(space.id)}`,
    async () => {
      repositories = await listRepositories(catalog, space);
      return !repositories.some(isAwaited);
    },
    AbortSignal.timeout(milliseconds),
  );
  return repositories;
}

/** A name from a route is `not_found` when missing, and one from a blueprint is `invalid`. */
export function pickRepository(
  repositories: Repository[],
  space: SpaceRef,
  name: string,
  reason: 'not_found' | 'invalid' = 'not_found',
): Repository {
  const found = repositories.find((repository) => repository.name === name);
  if (found) return found;
  const names = repositories.map((repository) => repository.name);
  throw new Refusal(reason, {
    code: 'repository_not_found',
    message: `Space "${space.name}" has no repository "${name}".`,
    hint: didYouMean(name, names) ?? 'Connect it first.',
  });
}

/** Whoever asked for a sync expects what was pushed, so the commit from before it is not used. */
export function requireSynced(repository: Repository): void {
  if (repository.status !== 'syncing') return;
  throw new Refusal('conflict', {
    code: 'repository_syncing',
    message: `Repository "${repository.name}" is still syncing, so its last commit may be out of date.`,
    hint: 'Try again when it is Connected, or name a commit.',
  });
}

/** One for each repository whose last synced commit is used although a later sync has failed. */
export async function warnOfFailedSyncs(
  catalog: Catalog,
  space: SpaceRef,
  used: { store: string; commit: string }[],
): Promise<Problem[]> {
  const failed = await catalog.db.prisma.repository.findMany({
    where: { spaceId: space.id, status: 'error' },
  });
  return failed
    .filter(({ name, syncedCommit }) =>
      used.some(({ store, commit }) => store === name && commit === syncedCommit),
    )
    .map(({ name }) => ({
      code: 'repository_out_of_date',
      message: `The last sync of repository "${name}" failed, so the commit from before it is used.`,
    }));
}

/** Why a repository's blueprints may be missing or out of date. */
export function syncTrouble({ name, status, error }: Repository): string | undefined {
  switch (status) {
    case 'connected':
      return undefined;
    case 'syncing':
      return `Repository "${name}" is still syncing; try again shortly.`;
    case 'error':
      return `The last sync of repository "${name}" failed. ${error ?? ''}`;
  }
}
