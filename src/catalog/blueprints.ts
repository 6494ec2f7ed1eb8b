import { didYouMean, listNames } from '../blueprint/suggest.ts';
import type { Blueprint, Prisma, Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { type BlueprintFile, readBlueprintFiles } from './blueprint-files.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { fetchRevision } from './fetch.ts';
import { generateBlueprints } from './generate.ts';
import { noteHead } from './heads.ts';
import { withMirror } from './mirror.ts';
import { listAfterSyncs, pickRepository, requireSynced, syncTrouble } from './repositories.ts';
import { parseSummary } from './summary.ts';
import { isOffered, OFFERED } from './workflows.ts';

export interface BlueprintRef {
  name: string;
  /** Left out, the whole space is searched. */
  repository?: string;
  /** An enabled workflow counts as published. Others are treated as if they were not there, and a refusal tells nothing about the repositories. */
  publishedOnly?: boolean;
}

/** A commit outranks a branch or a tag. */
type BlueprintAtRef = BlueprintRef & Partial<Record<RefType, string>>;

/** How long a blueprint that one repository has waits for the syncs of the others, whose hosts may hang. */
const OTHERS_WAIT_MS = 3000;

const REF_TYPES = ['commit', 'branch', 'tag'] as const;
type RefType = (typeof REF_TYPES)[number];

/** Where a blueprint was read from, which is what its sources mean when they name no repository. */
export interface BlueprintOrigin {
  store: string;
  branch?: string;
  commit: string;
}

interface FoundBlueprint {
  name: string;
  path: string;
  content: Uint8Array;
  home: BlueprintOrigin;
}

type Match = Omit<BlueprintFile, 'blobId'> & { home: BlueprintOrigin };
export type Stored = Blueprint & { repository: Repository };

/** A sync that commits between two queries must not pair one commit's id with another's files. */
export const ONE_SNAPSHOT = { isolationLevel: 'RepeatableRead' } as const;

/** Reads the last synced commit, without git, unless a branch, tag or commit is given. */
export async function findBlueprint(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintAtRef,
): Promise<FoundBlueprint> {
  const [revision] = REF_TYPES.flatMap((type) => (ref[type] === undefined ? [] : { type, name: ref[type] }));
  const { name, path, content, home, unread } =
    revision === undefined
      ? await findSynced(catalog, space, ref)
      : await findAtRevision(catalog, space, ref, revision);
  if (unread) throw new Refusal('invalid', unread);
  return { name, path, content, home };
}

async function findSynced(catalog: Catalog, space: SpaceRef, ref: BlueprintRef): Promise<Match> {
  const repositories = await repositoriesToSearch(catalog, space, ref);
  const stored = await findStoredIn(repositories, catalog, space, ref);
  for (const repository of repositories) if (repository.id === stored.repositoryId) requireSynced(repository);
  return matchOf(stored);
}

export async function findStored(catalog: Catalog, space: SpaceRef, ref: BlueprintRef): Promise<Stored> {
  return findStoredIn(await repositoriesToSearch(catalog, space, ref), catalog, space, ref);
}

async function findStoredIn(
  repositories: Repository[],
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
): Promise<Stored> {
  const stored = preferWritten(
    (await storedNamed(catalog, repositories, ref.name)).filter(
      (each) => isOffered(each) || !ref.publishedOnly,
    ),
  );
  if (stored.length > 1) throw ambiguous(ref.name, stored.map(matchOf));
  if (stored[0]) return stored[0];
  const others = await catalog.db.prisma.blueprint.findMany({
    where: { ...within(repositories), ...(ref.publishedOnly && OFFERED) },
    select: { name: true, path: true },
  });
  throw new Refusal('not_found', {
    code: 'blueprint_not_found',
    message: [
      `${noSuchBlueprint(space, ref)}.`,
      ...(ref.publishedOnly ? [] : repositories.flatMap((each) => syncTrouble(each) ?? [])),
    ].join(' '),
    hint: suggestBlueprint(ref, others),
  });
}

function suggestBlueprint(
  { name: asked, publishedOnly }: BlueprintRef,
  blueprints: Pick<Blueprint, 'name' | 'path'>[],
): string {
  const bare = (path: string): string => path.replace(/^\.\/|\.ya?ml$/gi, '');
  const wanted = bare(asked);
  const ofFile =
    blueprints.find(({ name }) => name === wanted) ??
    blueprints.find(({ path }) => `/${bare(path)}`.endsWith(`/${wanted}`));
  if (ofFile) return `Did you mean "${ofFile.name}"? A blueprint goes by its name, not by its file.`;
  const names = blueprints.map(({ name }) => name);
  const fix = publishedOnly
    ? "The space's admins publish blueprints."
    : 'Commit it under blueprints/ in a connected repository, and sync that.';
  return didYouMean(wanted, names) ?? fix;
}

async function findAtRevision(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintAtRef,
  revision: { type: RefType; name: string },
): Promise<Match> {
  const all = await repositoriesToSearch(catalog, space, ref);
  const stored = await storedNamed(catalog, all, ref.name);
  // The synced commit needs no git, whose host may be out of reach.
  const [synced, ...namesakes] = preferWritten(stored).map(matchOf);
  if (synced && namesakes.length === 0 && ref.repository !== undefined && synced.home.commit === ref.commit)
    return { ...synced, home: { ...synced.home, branch: ref.branch } };
  // Fetching from every repository is the last resort, for a name that is written in no synced commit.
  const written = stored.filter(({ assetKind }) => assetKind === null);
  const known = all.filter(({ id }) => written.some(({ repositoryId }) => repositoryId === id));
  const repositories = known.length > 0 ? known : all;

  const found: Match[] = [];
  const refusals: Refusal[] = [];
  for (const repository of repositories) {
    await withMirror(catalog, repository, async (mirror) => {
      const askedAt = new Date();
      const { branch, commit } = await fetchRevision(mirror, revision);
      await noteHead(catalog.db.prisma, repository.id, { branch, commit }, askedAt);
      const home = { store: repository.name, branch: ref.branch, commit };
      const own = stored.filter(({ repositoryId }) => repositoryId === repository.id);
      const isSynced = commit === (own[0]?.repository ?? repository).syncedCommit;
      const files = isSynced ? own.map(matchOf) : await readBlueprintFiles(mirror, commit, ref.name);
      // A scan is costly, so it is spared where the name is known to be another repository's.
      if (!isSynced && files.length === 0 && (own.length > 0 || stored.length === 0)) {
        const generated = await generateBlueprints(catalog, repository, mirror, commit);
        found.push(...generated.filter(({ name }) => name === ref.name).map((file) => ({ ...file, home })));
      }
      found.push(...files.map((file) => ({ ...file, home })));
    }).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      refusals.push(error);
    });
  }

  const matches = preferWritten(found);
  if (matches.length > 1) throw ambiguous(ref.name, matches);
  if (matches[0]) return matches[0];
  const problems = refusals.flatMap((refusal) => refusal.problems);
  if (refusals.length > 0 && refusals.length === repositories.length) throw new Refusal('invalid', problems);
  throw new Refusal('not_found', [
    {
      code: 'blueprint_not_found',
      message: `${noSuchBlueprint(space, ref)} at ${revision.type} "${revision.name}".`,
    },
    ...problems.filter(({ code }) => code !== 'ref_not_found'),
  ]);
}

async function repositoriesToSearch(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
): Promise<Repository[]> {
  if (ref.repository === undefined) {
    const all = await listAfterSyncs(catalog, space, { milliseconds: OTHERS_WAIT_MS });
    if (!all.some(({ status }) => status === 'syncing')) return all;
    const [holder] = preferWritten(await storedNamed(catalog, all, ref.name));
    return listAfterSyncs(catalog, space, { only: holder?.repository.name });
  }
  const repositories = await listAfterSyncs(catalog, space, { only: ref.repository });
  return ref.publishedOnly
    ? repositories.filter(({ name }) => name === ref.repository)
    : [pickRepository(repositories, space, ref.repository)];
}

async function storedNamed(catalog: Catalog, repositories: Repository[], name: string): Promise<Stored[]> {
  // No file name holds a NUL, and Postgres refuses to look for one.
  if (name.includes('\0')) return [];
  return catalog.db.prisma.$transaction(
    (queries) =>
      queries.blueprint.findMany({
        where: { ...within(repositories), name },
        include: { repository: true },
        orderBy: [{ repositoryId: 'asc' }, { path: 'asc' }],
      }),
    ONE_SNAPSHOT,
  );
}

/** Nobody chose a generated name, so it never competes with one that somebody did. */
function preferWritten<T extends { assetKind?: string | null }>(namesakes: T[]): T[] {
  const written = namesakes.filter(({ assetKind }) => !assetKind);
  return written.length > 0 ? written : namesakes;
}

function within(repositories: Repository[]): Prisma.BlueprintWhereInput {
  return { repositoryId: { in: repositories.map(({ id }) => id) } };
}

function matchOf({ name, path, assetKind, content, summary, repository }: Stored): Match {
  const { unread } = parseSummary(summary);
  return { name, path, assetKind: assetKind ?? undefined, content, home: homeOf(repository), unread };
}

export function homeOf({ name, syncedBranch, syncedCommit }: Repository): BlueprintOrigin {
  if (syncedCommit === null) throw new Error(`Repository "${name}" has blueprints but no synced commit.`);
  return { store: name, branch: syncedBranch ?? undefined, commit: syncedCommit };
}

function noSuchBlueprint(space: SpaceRef, { name, repository, publishedOnly }: BlueprintRef): string {
  const place = repository === undefined ? `Space "${space.name}"` : `Repository "${repository}"`;
  return `${place} has no ${publishedOnly ? 'published ' : ''}blueprint "${name}"`;
}

function ambiguous(name: string, matches: Match[]): Refusal {
  const stores = [...new Set(matches.map(({ home }) => home.store))];
  const paths = matches.map(({ path }) => path);
  const [places, hint] =
    stores.length > 1
      ? [`the repositories ${listNames(stores)}`, 'Give "repository_name".']
      : [`the files ${listNames(paths)} of ${listNames(stores)}`, 'Rename all but one of the files.'];
  const message = `Several blueprints are named "${name}", in ${places}.`;
  return new Refusal('conflict', { code: 'ambiguous_blueprint', message, hint });
}
