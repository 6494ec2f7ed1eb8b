import type { Keyring } from '../../access/keyring.ts';
import type { Prisma, Space } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import type { GraphNode } from '../model/graph.ts';
import { seal } from '../model/sealed.ts';
import { type LaunchRequest, type Plan, requireRoom } from '../planning/plan-launch.ts';
import { bindCredentials, bindParameters } from '../store/bindings.ts';
import { changeEnvironment } from '../store/lock.ts';

export interface Idempotency {
  idempotencyKey: string;
  requestDigest: string;
}

/** Stores a planned environment and queues its first runs, in one transaction. */
export async function createEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  request: LaunchRequest & { askedByAdmin: boolean },
  plan: Plan,
  idempotency?: Idempotency,
): Promise<string> {
  const { identity, blueprint, home } = plan;
  const data = {
    ...identity,
    ...idempotency,
    spaceId: space.id,
    description: request.description,
    automation: request.automation,
    initiatorEmail: request.actor,
    askedByAdmin: request.askedByAdmin,
    collaborators: request.collaborators,
    participants: [request.ownerEmail, request.actor, ...request.collaborators].map((email) =>
      email.toLowerCase(),
    ),
    allSpaceMembers: request.allSpaceMembers,
    labels: plan.labels,
    tags: request.tags,
    startedAt: plan.startedAt,
    scheduledEndAt: plan.scheduledEndAt,
    repositoryName: home?.store,
    blueprintBranch: home?.branch,
    blueprintCommit: home?.commit,
    blueprintText: seal(keyring, 'blueprintText', plan.text),
    declarations: seal(keyring, 'declarations', { inputs: blueprint.inputs, outputs: blueprint.outputs }),
    inputs: seal(keyring, 'inputs', plan.known.inputs),
    warnings: JSON.stringify(plan.warnings),
    pins: { createMany: { data: plan.pins } },
  };
  const grains = JSON.stringify(grainRows(keyring, plan.nodes));
  await db.prisma.$transaction(async (tx) => {
    await tx.environment.create({ data, select: { id: true } });
    // Prisma would compile a `createMany` anew for each launch.
    await tx.$executeRaw`
      INSERT INTO grains (environment_id, path, position, kind, depends_on, dependents, waiting_for, definition)
      SELECT ${identity.id}, grain.* FROM json_to_recordset(${grains}::json) AS grain(
        path text, position int, kind text, "dependsOn" text[], dependents text[], "waitingFor" int, definition text)`;
    await tx.tally.create({ data: { spaceId: space.id, change: 1 }, select: { id: true } });
    await requireRoom(tx, space.id, plan);
    const binder = { id: identity.id, spaceId: space.id };
    await bindParameters(tx, binder, plan.known.params);
    await bindCredentials(
      tx,
      keyring,
      binder,
      plan.dryRuns.flatMap(({ credentials }) => credentials),
    );
    await changeEnvironment(tx, keyring, identity.id, (locked) => {
      locked.events.push(
        { type: 'request', action: 'launch', actor: request.actor },
        { type: 'environment', status: 'launching', awaiting: false },
      );
      return advance(locked, { type: 'launch' });
    });
  });
  return identity.id;
}

function grainRows(keyring: Keyring, nodes: GraphNode[]): Prisma.GrainCreateManyEnvironmentInput[] {
  const dependents = new Map(nodes.map(({ path }) => [path, [] as string[]]));
  for (const { path, dependsOn } of nodes) for (const other of dependsOn) dependents.get(other)?.push(path);
  return nodes.map(({ path, dependsOn, role }, position) => ({
    path,
    position,
    kind: role.definition.kind,
    dependsOn,
    dependents: dependents.get(path),
    waitingFor: dependsOn.length,
    definition: seal(keyring, 'definition', role),
  }));
}
