import type { Caller } from '../../access/people/caller.ts';
import { demand, may } from '../../access/people/permissions.ts';
import { decodeText } from '../../blueprint/decode.ts';
import { listRepositories } from '../../catalog/repositories.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment, Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { actorOf } from '../model/events.ts';
import type { UpdateTarget } from '../model/operations.ts';
import type { LaunchRequest } from '../planning/plan-launch.ts';
import { requireAccepts } from '../status.ts';
import { locateEnvironment, visibleTo } from '../store/relationships.ts';
import { saveDriftSchedule } from '../store/schedules.ts';
import { NameTaken } from './create.ts';
import { warnOfExtensions } from './extensions.ts';
import { launch, type Launched } from './launch.ts';
import { setProtection } from './protect.ts';
import { renew } from './reschedule.ts';
import { retag } from './retag.ts';
import { submitOperation } from './submit.ts';

export type NamedRequest = LaunchRequest & { name: string; allowRemoval: boolean };

type Named = Pick<Environment, 'id' | 'blueprintName' | 'repositoryName'>;

/** Launches an environment of that name, or updates the live one to the request's ref and inputs. */
export async function launchOrUpdate(
  context: ServerContext,
  space: Space,
  request: NamedRequest,
  caller: Caller,
): Promise<Launched> {
  const live = await findNamed(context.db.prisma, space, request.name);
  if (live) return update(context, space, live, request, caller);
  try {
    return await launch(context, space, { ...request, needsOwnName: true }, caller);
  } catch (error) {
    // A twin that came first may also have taken the last place that the blueprint's policy allows.
    const mayHaveLost = error instanceof NameTaken || error instanceof Refusal;
    const winner = mayHaveLost ? await findNamed(context.db.prisma, space, request.name) : undefined;
    if (winner) return update(context, space, winner, request, caller);
    if (error instanceof NameTaken) return launchOrUpdate(context, space, request, caller);
    throw error;
  }
}

/** The live environment of that name. With a `viewer`, only those count that they may see. */
export async function findNamed(
  queries: Queries,
  space: Pick<Space, 'id'>,
  name: string,
  viewer?: Caller,
): Promise<Named | undefined> {
  const [one, other] = await queries.environment.findMany({
    where: {
      spaceId: space.id,
      name,
      endedAt: null,
      isWorkflow: false,
      ...(viewer && visibleTo(viewer, space.id)),
    },
    select: { id: true, blueprintName: true, repositoryName: true },
    take: 2,
  });
  if (!other) return one;
  throw new Refusal('conflict', {
    code: 'ambiguous_name',
    message: `Several live environments are named "${name}".`,
    hint: 'End all but one, or use the id.',
  });
}

async function update(
  context: ServerContext,
  space: Space,
  live: Named,
  request: NamedRequest,
  caller: Caller,
): Promise<Launched> {
  const { id } = live;
  const { inputs, hasExactInputs, references, allowRemoval, isProtected, driftSchedule } = request;
  const place = { spaceId: space.id, ...(await locateEnvironment(context.db, id, caller)) };
  const isFromMember = !may(caller, 'developer', place);
  // It changes the code. Of the Space Members only the owner may, who could as well end it and launch it again.
  demand(
    caller,
    isFromMember ? 'owner' : 'operator',
    place,
    `Updating the live environment "${request.name}"`,
  );
  const target = await targetOf(context, space, live, request);

  const operationId = await submitOperation(context, space, id, {
    actor: actorOf(caller),
    request: {
      kind: 'update',
      target,
      inputs,
      hasExactInputs,
      references,
      grains: [],
      allowRemoval,
      isByName: true,
      isFromMember,
    },
    async alongside(locked, judge) {
      // An update after a failed teardown deploys nothing, and a pipeline would take that for a deploy.
      requireAccepts(locked.environment.status, 'operated on');
      await renew(locked, request, { actor: actorOf(caller), judge });
      if (request.tags.length > 0) await retag(locked, request.tags, isFromMember);
      if (driftSchedule !== undefined) await saveDriftSchedule(locked, driftSchedule);
      // A body that leaves it out, or has Torque's default, takes no protection away.
      if (!isProtected || locked.environment.isProtected) return;
      demand(caller, 'owner', place, 'Protecting an environment');
      await setProtection(locked, true, caller, judge);
    },
  });
  return { id, operationId, warnings: await warnOfExtensions(context.db.prisma, id) };
}

async function targetOf(
  { catalog }: ServerContext,
  space: Space,
  { blueprintName, repositoryName }: Named,
  { blueprint, name }: NamedRequest,
): Promise<UpdateTarget> {
  const isInline = blueprint.content !== undefined;
  const isSame = isInline
    ? repositoryName === null
    : repositoryName !== null && (blueprint.repository ?? repositoryName) === repositoryName;
  if (!isSame || blueprint.name !== blueprintName) {
    const origin = repositoryName === null ? 'given inline' : `of the repository "${repositoryName}"`;
    throw new Refusal('conflict', {
      code: 'other_blueprint',
      message: `The live environment "${name}" has the blueprint "${blueprintName}", ${origin}.`,
      hint: 'Name that blueprint, choose another name, or end that environment first.',
    });
  }
  if (blueprint.content !== undefined) return { type: 'inline', text: decodeText(blueprint.content) };
  const { branch, tag, commit } = blueprint;
  if ((branch ?? tag ?? commit) !== undefined) return { type: 'source', branch, tag, commit };
  // The branch is named so that it is fetched now. The last sync may be older than what is deployed.
  const repository = (await listRepositories(catalog, space)).find(({ name }) => name === repositoryName);
  return { type: 'source', branch: repository?.syncedBranch ?? undefined };
}
