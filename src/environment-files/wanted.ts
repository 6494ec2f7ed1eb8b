import { type Caller, findCallerInSpace } from '../access/people/caller.ts';
import { may } from '../access/people/permissions.ts';
import type { EnvironmentSettings } from '../blueprint/model.ts';
import { type BlueprintOrigin, homeOf } from '../catalog/blueprints.ts';
import type { Catalog, SpaceRef } from '../catalog/catalog.ts';
import { listEnvironmentFilePaths, urlOf } from '../catalog/environment-files.ts';
import { pinOrigin } from '../catalog/pins.ts';
import type { Queries } from '../db/database.ts';
import type { Repository } from '../db/generated/client.ts';
import type { ServerContext } from '../environments/context.ts';
import type { Actor } from '../environments/model/events.ts';
import { fingerprintSources } from '../environments/planning/changed-files.ts';
import { type LaunchPlan, type LaunchRequest, planLaunch } from '../environments/planning/plan-launch.ts';
import { type Problem, Refusal } from '../problem.ts';
import type { StoredFile } from './file.ts';

/** What a file asks for at its synced commit, and with whose rights. */
export interface Wanted {
  file: StoredFile;
  content: Uint8Array;
  home: BlueprintOrigin;
  /** Its collaborators include the members of its groups. */
  settings: EnvironmentSettings;
  request: LaunchRequest;
  caller: Caller;
  actor: Actor;
}

const NO_RIGHTS: Problem = {
  code: 'registrar_lost_access',
  message:
    'Whoever registered the file is no longer a developer or an admin of the space, so it changes nothing.',
  hint: 'Register it again, and it acts with your rights.',
};

export async function resolveWanted(
  queries: Queries,
  file: StoredFile,
  repository: Repository,
  { settings: written, content }: { settings: EnvironmentSettings; content: Uint8Array },
): Promise<Wanted> {
  const { spaceId, registrar, path } = file;
  // Anyone who can push decides what the file does, so it never has an account admin's rights.
  const caller = registrar && (await findCallerInSpace(queries, registrar.id, spaceId));
  if (!caller || !may(caller, 'developer', { spaceId })) throw new Refusal('forbidden', NO_RIGHTS);

  const withMembers = async (emails: string[], groups: string[], key: string): Promise<string[]> => [
    ...new Set([...emails, ...(written.isActive ? await listMembers(queries, groups, key) : [])]),
  ];
  const collaborators = await withMembers(
    written.collaborators,
    written.collaboratorGroups,
    'collaborators_groups',
  );
  const viewers = await withMembers(written.viewers, written.viewerGroups, 'read_only_groups');
  const settings = { ...written, collaborators, viewers };
  const { name, description, duration, ownerEmail, allSpaceMembers, labels } = settings;
  const home = homeOf(repository);
  return {
    ...{ file, content, home, settings, caller },
    actor: { name: `${urlOf(file)}@${home.commit.slice(0, 12)}`, trigger: 'file', isAdmin: false },
    request: {
      ...{ name, description, duration, ownerEmail, collaborators, viewers, allSpaceMembers, labels },
      ...{ inputs: {}, actor: caller.email, automation: false, needsOwnName: true },
      blueprint: { name: path, content, home },
      references: settings.references,
      tags: settings.tags.map(({ key, value }) => ({ name: key, value })),
    },
  };
}

async function listMembers(queries: Queries, names: string[], key: string): Promise<string[]> {
  if (names.length === 0) return [];
  const groups = await queries.group.findMany({
    select: {
      name: true,
      memberships: { select: { user: { select: { email: true } } }, orderBy: { userId: 'asc' } },
    },
    where: { name: { in: names, mode: 'insensitive' } },
  });
  return names.flatMap((name) => {
    const group = groups.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (group) return group.memberships.map(({ user }) => user.email);
    throw new Refusal('invalid', {
      code: 'group_not_found',
      path: `environment.collaborators.${key}`,
      message: `There is no group "${name}".`,
      hint: 'An account admin adds groups.',
    });
  });
}

/** Checks the file as if it were launched now. The fingerprint changes with the file and with what its grains read. */
export async function planFile(
  context: ServerContext,
  { file, content, home, settings, request, caller }: Wanted,
  liveId?: string,
): Promise<{ plan: LaunchPlan; fingerprint: string }> {
  const { db, catalog } = context;
  const blueprint = {
    name: file.path,
    content,
    home: await sourcesHome(catalog, file.space, home, settings),
  };
  const plan = await planLaunch(context, file.space, { ...request, blueprint, standsFor: liveId }, caller);
  const environmentFiles = await listEnvironmentFilePaths(db.prisma, file.spaceId);
  return {
    plan,
    fingerprint: `${file.blobId} ${await fingerprintSources(db, { ...plan, environmentFiles })}`,
  };
}

/** Where a file's sources are when they name no other repository and no ref. */
export async function sourcesHome(
  catalog: Catalog,
  space: SpaceRef,
  home: BlueprintOrigin,
  { commit }: EnvironmentSettings,
): Promise<BlueprintOrigin> {
  if (commit === undefined) return home;
  const pin = await pinOrigin(catalog, space, { ref: { type: 'commit', name: commit } }, { home });
  return { store: home.store, commit: pin.commit };
}
