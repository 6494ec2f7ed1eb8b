import { createHash } from 'node:crypto';
import type { Caller } from '../../access/people/caller.ts';
import { withinLimit } from '../../access/people/limits.ts';
import { beyondLimit, forbidden, may } from '../../access/people/permissions.ts';
import { requireAgentsServe } from '../../agents/admins-only.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import { describeBlueprint } from '../../catalog/listings.ts';
import { isUniqueViolation } from '../../db/errors.ts';
import type { Space } from '../../db/generated/client.ts';
import { stringifyJson } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { actorOf } from '../model/events.ts';
import { seal, unseal } from '../model/sealed.ts';
import { type LaunchRequest, planLaunch } from '../planning/plan-launch.ts';
import { type Created, createEnvironment, type Idempotency } from './create.ts';

export interface Launched extends Created {
  id: string;
}

/** Returns once the environment and its first runs are committed. A repeated key gives the first launch's id. */
export function launch(
  context: ServerContext,
  space: Space,
  request: LaunchRequest,
  caller: Caller,
  idempotencyKey?: string,
): Promise<Launched> {
  async function create(idempotency?: Idempotency): Promise<Launched> {
    const plan = await planLaunch(context, space, request, caller);
    await requireAgentsServe(
      context.db.prisma,
      caller,
      plan.dryRuns.flatMap(({ agent }) => agent ?? []),
    );
    const created = await createEnvironment(context, space, {
      request,
      plan,
      actor: actorOf(caller),
      idempotency,
    });
    return { id: plan.identity.id, ...created };
  }
  return launchOnce(context, space, { key: idempotencyKey, request }, create);
}

/** Calls `create`, unless the space already has the launch of that key. */
export async function launchOnce(
  context: ServerContext,
  space: Space,
  { key: idempotencyKey, request }: { key?: string; request: Pick<LaunchRequest, 'inputs'> },
  create: (idempotency?: Idempotency) => Promise<Launched>,
): Promise<Launched> {
  if (idempotencyKey === undefined) return create();

  // Sealed, because a digest would let a secret input be guessed.
  const digest = createHash('sha256').update(canonical(request)).digest('base64');
  const idempotency = { idempotencyKey, requestDigest: seal(context.keyring, 'requestDigest', digest) };
  try {
    return (await findRepeat(context, space, idempotency)) ?? (await create(idempotency));
  } catch (error) {
    // A twin that came first may also have taken the last place that the blueprint's policy allows.
    const mayHaveLost = isUniqueViolation(error) || error instanceof Refusal;
    const winner = mayHaveLost ? await findRepeat(context, space, idempotency) : undefined;
    if (winner === undefined) throw error;
    return winner;
  }
}

async function findRepeat(
  { db, keyring }: ServerContext,
  space: Space,
  { idempotencyKey, requestDigest }: Idempotency,
): Promise<Launched | undefined> {
  const first = await db.prisma.environment.findUnique({
    where: { spaceId_idempotencyKey: { spaceId: space.id, idempotencyKey } },
    select: {
      id: true,
      requestDigest: true,
      operations: { where: { kind: 'launch' }, select: { id: true } },
    },
  });
  const open = (sealed: string | null): string | null => sealed && unseal(keyring, 'requestDigest', sealed);
  if (!first || open(first.requestDigest) === open(requestDigest))
    return first ? { id: first.id, operationId: first.operations[0]?.id ?? '', warnings: [] } : undefined;
  throw new Refusal('conflict', {
    code: 'idempotency_key_reused',
    // The environment is not named, since it may be one that the caller may not see.
    message:
      'This Idempotency-Key was already used in this space, for a different request or by someone else.',
    hint: 'Use a new key for each new launch.',
  });
}

/** The same request gives the same text, whatever order its inputs came in. */
function canonical(request: Pick<LaunchRequest, 'inputs'>): string {
  return stringifyJson({
    ...request,
    inputs: Object.entries(request.inputs).sort(([a], [b]) => (a < b ? -1 : 1)),
  });
}

/** Members run no code of their own choosing: only a published blueprint, as its repository's last sync found it. */
export async function confineLaunch(
  catalog: Catalog,
  space: SpaceRef,
  caller: Caller,
  asked: LaunchRequest,
): Promise<LaunchRequest> {
  const request = confineToLimit(caller, asked);
  const choice = request.blueprint;
  if (may(caller, 'developer', { spaceId: space.id })) return request;
  if (choice.content !== undefined) throw forbidden(caller, 'developer', 'Launching an inline blueprint');
  const { name, repositoryName, branch, commit } = await describeBlueprint(catalog, space, {
    ...choice,
    publishedOnly: true,
  });
  if (
    choice.tag !== undefined ||
    (choice.branch ?? branch) !== branch ||
    (choice.commit ?? commit) !== commit
  ) {
    throw forbidden(caller, 'developer', 'Launching from another branch, a tag or another commit');
  }
  // A commit that was asked for holds even if a sync moves on meanwhile.
  const ref = choice.commit === undefined ? {} : { branch, commit };
  return { ...request, blueprint: { name, repository: repositoryName, ...ref } };
}

/** Marks the launch as that of the token's pipeline. A token that is for some blueprints launches and sets up no other. */
function confineToLimit(caller: Caller, request: LaunchRequest): LaunchRequest {
  if (!caller.limit) return request;
  const { pipeline, blueprints } = caller.limit;
  if (blueprints.length === 0) return { ...request, pipeline };
  if (request.blueprint.content !== undefined) throw beyondLimit(caller, 'launch an inline blueprint');
  const attachments = request.attachments?.map((attachment) => withinLimit(caller, attachment));
  return { ...request, pipeline, attachments, blueprint: withinLimit(caller, request.blueprint) };
}
