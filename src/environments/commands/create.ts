import type { Queries } from '../../db/database.ts';
import type { EnvironmentStatus, Space } from '../../db/generated/client.ts';
import { type Judge, withJudge } from '../../policies/verdicts.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { startOperation } from '../engine/advance.ts';
import { holdOperation } from '../engine/hold.ts';
import type { Actor } from '../model/events.ts';
import type { Hold } from '../model/operations.ts';
import { askAboutLaunch, warnOfApproval } from '../planning/ask-policies.ts';
import { type LaunchPlan, type LaunchRequest, requireRoom } from '../planning/plan-launch.ts';
import { changeSteps } from '../planning/steps.ts';
import { saveAttachment } from '../store/attachments.ts';
import { bindCredentials, bindParameters } from '../store/bindings.ts';
import { loadOutline } from '../store/grains.ts';
import { changeEnvironment, type LockedEnvironment } from '../store/lock.ts';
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
  /** Takes the place of `startLaunch`, for a launch that may have to wait or that commits with other changes. */
  begin?: (locked: LockedEnvironment, operationId: string) => Promise<void>;
}

export interface Created {
  operationId: string;
  /** Where the launch does something else than its caller may expect. */
  warnings: Problem[];
}

/** A launch that needs its name for itself has come second. */
export class NameTaken extends Error {}

/** Stores a planned environment and starts its launch, in one transaction, if the Rego policies let it. */
export function createEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  { request, plan, actor, idempotency, begin }: NewEnvironment,
): Promise<Created> {
  const { identity, blueprint, home, resolved } = plan;
  const isWorkflow = blueprint.workflow !== undefined;
  const status: EnvironmentStatus = isWorkflow ? 'in_progress' : 'launching';
  // Naming someone as the owner of a bound run must not show them the environment that it is bound to.
  const people = resolved.bindings
    ? [request.actor]
    : [request.ownerEmail, request.actor, ...request.collaborators];
  const data = {
    isWorkflow,
    status,
    ...identity,
    ...idempotency,
    spaceId: space.id,
    description: request.description,
    automation: request.automation,
    initiatorEmail: request.actor,
    collaborators: request.collaborators,
    participants: people.map((email) => email.toLowerCase()),
    viewers: [...new Set(request.viewers?.map((email) => email.toLowerCase()))],
    pipeline: request.pipeline,
    allSpaceMembers: request.allSpaceMembers,
    labels: plan.labels,
    tags: plan.tags,
    startedAt: plan.startedAt,
    scheduledEndAt: plan.scheduledEndAt,
    repositoryName: home?.store,
    isProtected: request.isProtected,
  };
  const store = async (tx: Queries, judge: Judge): Promise<Created> => {
    const approvals = await askAboutLaunch(
      { queries: tx, keyring, space, judge, asker: actor },
      request,
      plan,
    );
    if (request.needsOwnName && !(await claimName(tx, space.id, identity.name))) throw new NameTaken();
    await tx.environment.create({ data, select: { id: true } });
    if (!isWorkflow) await tx.tally.create({ data: { spaceId: space.id, change: 1 }, select: { id: true } });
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
        declarations: {
          inputs: blueprint.inputs,
          outputs: blueprint.outputs,
          references: blueprint.references,
        },
      });
      if (request.driftSchedule) await saveDriftSchedule(locked, request.driftSchedule);
      for (const [workflow, settings] of plan.attachments) await saveAttachment(locked, workflow, settings);
      locked.events.push(
        { type: 'request', action: 'launch', actor: actor.name, chainDepth: actor.chainDepth },
        { type: 'environment', status, awaiting: false },
      );
      const id = await insertOperation(locked, { kind: 'launch', actor });
      if (approvals.length > 0) {
        const hold: Hold = { kind: 'launch', ...(!request.endAt && { delaysEnd: true }) };
        await holdOperation(locked, id, { hold }, approvals);
      }
      await (begin ?? startLaunch)(locked, id);
      return { operationId: id, warnings: [...plan.notices, ...approvals.map(warnOfApproval)] };
    });
  };
  return withJudge((judge) => db.prisma.$transaction((tx) => store(tx, judge)));
}

/** Starts a stored launch, which deploys every grain. One that is held starts when it is approved. */
export async function startLaunch(locked: LockedEnvironment, id: string): Promise<void> {
  if (locked.environment.settings.hold) return;
  const outline = await loadOutline(locked);
  const steps = changeSteps(outline, { deploys: outline.map(({ key }) => key), forced: [], removals: [] });
  await startOperation(locked, { id, status: locked.environment.status, steps });
}
