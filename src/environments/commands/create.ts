import type { Space } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import { startOperation } from '../engine/advance.ts';
import type { Actor } from '../model/events.ts';
import { type LaunchPlan, type LaunchRequest, requireRoom } from '../planning/plan-launch.ts';
import { deploySteps } from '../planning/steps.ts';
import { bindCredentials, bindParameters } from '../store/bindings.ts';
import { insertGrains, loadOutline } from '../store/grains.ts';
import { changeEnvironment } from '../store/lock.ts';
import { insertOperation } from '../store/operations.ts';
import { insertFirstRevision } from '../store/revisions.ts';

export interface Idempotency {
  idempotencyKey: string;
  requestDigest: string;
}

interface NewEnvironment {
  request: LaunchRequest;
  plan: LaunchPlan;
  actor: Actor;
  idempotency?: Idempotency;
}

/** Stores a planned environment and starts its launch, in one transaction. Gives the operation's id. */
export function createEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  { request, plan, actor, idempotency }: NewEnvironment,
): Promise<string> {
  const { identity, blueprint, home, resolved, nodes } = plan;
  const data = {
    ...identity,
    ...idempotency,
    spaceId: space.id,
    description: request.description,
    automation: request.automation,
    initiatorEmail: request.actor,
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
    warnings: JSON.stringify(plan.warnings),
  };
  return db.prisma.$transaction(async (tx) => {
    await tx.environment.create({ data, select: { id: true } });
    await tx.tally.create({ data: { spaceId: space.id, change: 1 }, select: { id: true } });
    await requireRoom(tx, space.id, plan);
    await insertGrains(tx, identity.id, nodes);
    const binder = { id: identity.id, spaceId: space.id };
    await bindParameters(tx, binder, resolved.params);
    await bindCredentials(
      tx,
      keyring,
      binder,
      plan.dryRuns.flatMap(({ credentials }) => credentials),
    );

    return changeEnvironment(tx, keyring, identity.id, async (locked) => {
      const declarations = { inputs: blueprint.inputs, outputs: blueprint.outputs };
      await insertFirstRevision(
        locked,
        { home, declarations, blueprintText: plan.text },
        { ...plan, inputs: resolved.inputs },
      );
      locked.events.push(
        { type: 'request', action: 'launch', actor: actor.name },
        { type: 'environment', status: 'launching', awaiting: false },
      );
      const id = await insertOperation(locked, { kind: 'launch', actor });
      const steps = deploySteps(
        await loadOutline(locked),
        nodes.map(({ path }) => path),
      );
      await startOperation(locked, { id, status: 'launching', steps });
      return id;
    });
  });
}
