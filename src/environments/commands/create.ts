import type { Space } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import { startOperation } from '../engine/advance.ts';
import type { Actor } from '../model/events.ts';
import { type LaunchPlan, type LaunchRequest, requireRoom } from '../planning/plan-launch.ts';
import { changeSteps } from '../planning/steps.ts';
import { bindCredentials, bindParameters } from '../store/bindings.ts';
import { loadOutline } from '../store/grains.ts';
import { changeEnvironment } from '../store/lock.ts';
import { claimName } from '../store/names.ts';
import { insertOperation } from '../store/operations.ts';
import { insertRevision } from '../store/revisions.ts';
import { saveDriftSchedule } from '../store/schedules.ts';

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

/** A launch that needs its name for itself has come second. */
export class NameTaken extends Error {}

/** Stores a planned environment and starts its launch, in one transaction. Gives the operation's id. */
export function createEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  { request, plan, actor, idempotency }: NewEnvironment,
): Promise<string> {
  const { identity, blueprint, home, resolved } = plan;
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
    isProtected: request.isProtected,
  };
  return db.prisma.$transaction(async (tx) => {
    if (request.needsOwnName && !(await claimName(tx, space.id, identity.name))) throw new NameTaken();
    await tx.environment.create({ data, select: { id: true } });
    await tx.tally.create({ data: { spaceId: space.id, change: 1 }, select: { id: true } });
    await requireRoom(tx, space.id, plan);
    const binder = { id: identity.id, spaceId: space.id };
    await bindParameters(tx, binder, resolved.params);
    await bindCredentials(
      tx,
      keyring,
      binder,
      plan.dryRuns.flatMap(({ credentials }) => credentials),
    );

    return changeEnvironment(tx, keyring, identity.id, async (locked) => {
      const nodes = plan.nodes.map((node) => ({ ...node, key: node.path }));
      await insertRevision(locked, {
        ...{ ...plan, nodes, blueprintText: plan.text, inputs: resolved.inputs },
        declarations: { inputs: blueprint.inputs, outputs: blueprint.outputs },
      });
      if (request.driftSchedule) await saveDriftSchedule(locked, request.driftSchedule);
      locked.events.push(
        { type: 'request', action: 'launch', actor: actor.name },
        { type: 'environment', status: 'launching', awaiting: false },
      );
      const id = await insertOperation(locked, { kind: 'launch', actor });
      const scope = { deploys: nodes.map(({ key }) => key), forced: [], removals: [] };
      const steps = changeSteps(await loadOutline(locked), scope);
      await startOperation(locked, { id, status: 'launching', steps });
      return id;
    });
  });
}
