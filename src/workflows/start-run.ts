import type { Caller } from '../access/people/caller.ts';
import { requireAgentsServe } from '../agents/admins-only.ts';
import { createRenderer } from '../blueprint/renderer.ts';
import {
  checkTimeout,
  TIMEOUT_MINUTES,
  type WorkflowDefinition,
  type WorkflowEvent,
} from '../blueprint/workflow.ts';
import type { Space } from '../db/generated/client.ts';
import { createEnvironment } from '../environments/commands/create.ts';
import { confineLaunch, type Launched, launchOnce } from '../environments/commands/launch.ts';
import type { ServerContext } from '../environments/context.ts';
import { type Actor, actorOf } from '../environments/model/events.ts';
import { checkBlueprint } from '../environments/planning/check.ts';
import { type LaunchPlan, type LaunchRequest, planLaunch } from '../environments/planning/plan-launch.ts';
import { Refusal } from '../problem.ts';
import { admitRun } from './admit.ts';
import { beginOnceUnlocked, beginRun, deadlineAfter, LONGEST_WAIT_MINUTES } from './begin-run.ts';
import { readBound, type RunTarget, type Sight } from './bound-environment.ts';

export interface RunRequest extends Partial<LaunchRequest> {
  blueprint: LaunchRequest['blueprint'];
  /** Absent for a workflow of the scope `space`. */
  target?: RunTarget;
  instantiation?: string;
  /** Absent when a person asks. */
  trigger?: { type: 'cron' } | { type: 'event'; event: WorkflowEvent };
  /** How many triggered runs led to this one. */
  depth?: number;
}

/**
 * Starts one run of a workflow, or has it wait for a change of its environment. The run is itself an environment.
 * It gets no more than `caller` may see: the person who asks, or for a trigger whoever enabled the workflow.
 * A repeated key gives the first run. A `Refusal` stores nothing.
 */
export function startRun(
  context: ServerContext,
  space: Space,
  request: RunRequest,
  caller: Caller,
  idempotencyKey?: string,
): Promise<Launched> {
  const { trigger, target } = request;
  const actor: Actor = { ...actorOf(caller), ...(trigger && { trigger: 'schedule' }) };
  // A trigger's request may have changed since a crash.
  const repeatable = trigger
    ? { key: idempotencyKey && keyOfTrigger(idempotencyKey), request: { inputs: {} } }
    : { key: idempotencyKey, request: { ...request, inputs: request.inputs ?? {} } };

  return launchOnce(context, space, repeatable, async (idempotency) => {
    const { launch, plan, workflow, sight, timeoutMinutes } = await planRun(context, space, request, caller);
    const agents = plan.dryRuns.flatMap(({ agent }) => agent ?? []);
    await requireAgentsServe(context.db.prisma, caller, agents);
    const { id } = plan.identity;
    const data = {
      ...{
        ...sight,
        environmentId: id,
        scope: workflow.scope,
        resourceTypes: workflow.resourceTypes,
        timeoutMinutes,
        depth: request.depth ?? caller.chainDepth,
      },
      boundEnvironmentId: target?.environmentId,
      grainPath: target?.resource?.grainPath,
      resourceId: target?.resource?.id,
      instantiation: request.instantiation,
      trigger: trigger?.type ?? ('manual' as const),
      event: trigger?.type === 'event' ? trigger.event : undefined,
      deadline: deadlineAfter(LONGEST_WAIT_MINUTES),
    };
    const created = await createEnvironment(context, space, {
      ...{ request: launch, plan, actor, idempotency },
      begin: async (locked, launchId) => {
        await beginRun(locked, await locked.tx.workflowRun.create({ data }), launchId);
      },
    });
    if (target) await beginOnceUnlocked(context, id, target.environmentId);
    return { id, ...created };
  });
}

/** No header holds a line break, so no client can take a trigger's key. */
export function keyOfTrigger(firingId: string): string {
  return `trigger\n${firingId}`;
}

interface RunPlan {
  launch: LaunchRequest;
  plan: LaunchPlan;
  workflow: WorkflowDefinition;
  sight: Sight;
  timeoutMinutes: number;
}

/** Makes every check of a run, and stores nothing. */
export async function planRun(
  context: ServerContext,
  space: Space,
  request: RunRequest,
  caller: Caller,
): Promise<RunPlan> {
  const { db, keyring, catalog } = context;
  const launch = await confineLaunch(catalog, space, caller, {
    ...{
      inputs: {},
      actor: caller.email,
      ownerEmail: caller.email,
      automation: request.trigger !== undefined,
    },
    ...{ collaborators: [], allSpaceMembers: false, labels: [], tags: [] },
    ...request,
  });
  const checked = await checkBlueprint(context, space, launch.blueprint);
  if (!checked.blueprint) throw new Refusal('invalid', [...checked.errors, ...checked.missing]);
  const { workflow, sight } = await admitRun(context, space, checked, request, caller);
  const bound =
    request.target && (await readBound(db.prisma, keyring, request.target, sight, workflow.resourceTypes));
  const plan = await planLaunch(context, space, launch, caller, { checked, bound: bound?.values });
  const timeoutMinutes = renderTimeout(plan, workflow.timeout);
  const run = { timeoutMinutes, boundEnvironmentId: request.target?.environmentId };
  return { launch, plan: { ...plan, run }, sight, workflow, timeoutMinutes };
}

function renderTimeout({ resolved }: LaunchPlan, template = ''): number {
  const text = createRenderer({ ...resolved, grains: {} }, {}, resolved.work).text(template);
  if (text.trim() === '') return TIMEOUT_MINUTES.usual;
  const problem = checkTimeout(text);
  if (problem) throw new Refusal('invalid', problem);
  return Number(text);
}
