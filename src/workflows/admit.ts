import type { Caller } from '../access/people/caller.ts';
import { demand, may } from '../access/people/permissions.ts';
import { formatSelector, matchesSelector } from '../blueprint/selector.ts';
import { listNames } from '../blueprint/suggest.ts';
import type { WorkflowDefinition } from '../blueprint/workflow.ts';
import { notAWorkflow } from '../catalog/workflows.ts';
import type { Queries } from '../db/database.ts';
import type { Space } from '../db/generated/client.ts';
import { BOUND_RUN_NOT_SHARED } from '../environments/commands/edit.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { Checked } from '../environments/planning/check.ts';
import type { Label } from '../environments/planning/plan-launch.ts';
import { hasEnded, isEnding } from '../environments/status.ts';
import { locateEnvironment } from '../environments/store/relationships.ts';
import { Refusal } from '../problem.ts';
import { ENVIRONMENT_ENDED, mayFollowEnd, type RunTarget, type Sight } from './bound-environment.ts';
import type { RunRequest } from './start-run.ts';

const TARGETS = {
  space: 'Leave out "entity_metadata".',
  env: 'Give "entity_metadata" with the type "env" and an "environment_id".',
  env_resource:
    'Give "entity_metadata" with the type "env_resource", an "environment_id", a "grain_path" and a "resource_id".',
};

/** Refuses a run that the workflow or the caller's rights do not allow. Gives what the run may see of its environment. */
export async function admitRun(
  context: DatabaseContext,
  space: Space,
  checked: Checked,
  request: RunRequest,
  caller: Caller,
): Promise<{ workflow: WorkflowDefinition; sight: Sight }> {
  const { name, blueprint } = checked;
  const { target } = request;
  const workflow = blueprint?.workflow;
  if (!workflow) throw notAWorkflow(name);
  if (workflow.scope !== (target ? (target.resource ? 'env_resource' : 'env') : 'space')) {
    throw new Refusal('invalid', {
      code: 'wrong_scope',
      path: 'entity_metadata',
      message: `The workflow "${name}" has the scope "${workflow.scope}".`,
      hint: TARGETS[workflow.scope],
    });
  }
  checkOptions(request);
  if (!request.trigger) checkManual(name, workflow, caller);
  if (!target) return { workflow, sight: { seesSecrets: false, seesGrainOutputs: false } };

  const sight = await findSight(context, space, target, caller);
  await requireEnabled(context.db.prisma, space, checked);
  await checkEnvironment(context.db.prisma, name, workflow, { ...request, target });
  return { workflow, sight };
}

function checkOptions({
  target,
  isProtected,
  driftSchedule,
  collaborators = [],
  viewers = [],
  allSpaceMembers,
}: RunRequest): void {
  if (target && (collaborators.length + viewers.length > 0 || allSpaceMembers))
    throw new Refusal('invalid', BOUND_RUN_NOT_SHARED);
  if (!isProtected && !driftSchedule) return;
  throw new Refusal('invalid', {
    code: 'invalid_request',
    message: "A workflow's run finishes by itself, so it has no protection and no drift schedule.",
    hint: 'Leave out "enable_termination_protection" and "drift_schedule".',
  });
}

function checkManual(name: string, { triggers }: WorkflowDefinition, caller: Caller): void {
  const lists = triggers.flatMap((trigger) => (trigger.type === 'manual' ? [trigger.groups] : []));
  if (lists.length === 0) {
    throw new Refusal('invalid', {
      code: 'no_manual_trigger',
      message: `The workflow "${name}" is started only by its triggers.`,
      hint: 'Add "- type: manual" to its "triggers".',
    });
  }
  const isAmong = (groups: string[]): boolean =>
    groups.length === 0 || groups.some((group) => caller.groups.includes(group.toLowerCase()));
  if (caller.isAdmin || lists.some(isAmong)) return;
  throw new Refusal('forbidden', {
    code: 'permission_denied',
    message: `Starting the workflow "${name}" is for the groups ${listNames(lists.flat())}.`,
    hint: `You are ${caller.email}. An account admin can add you to one.`,
  });
}

/** What the caller may not see is refused in the same way whether or not it exists. */
async function findSight(
  { db }: DatabaseContext,
  space: Space,
  target: RunTarget,
  caller: Caller,
): Promise<Sight> {
  const found = await locateEnvironment(db, target.environmentId, caller);
  const place = { spaceId: space.id, relationship: found?.relationship };
  if (found?.space.id !== space.id || !may(caller, 'viewer', place)) {
    throw new Refusal('not_found', {
      code: 'environment_not_found',
      message: `The space "${space.name}" has no environment "${target.environmentId}" that you may see.`,
      hint: 'Use the id that the launch returned, not the name.',
    });
  }
  demand(caller, 'operator', place, 'Running a workflow on an environment');
  return { seesSecrets: may(caller, 'owner', place), seesGrainOutputs: may(caller, 'developer', place) };
}

async function requireEnabled(queries: Queries, space: Space, { name, home }: Checked): Promise<void> {
  const where = { name, repository: { spaceId: space.id, name: home?.store }, enabledBy: { not: null } };
  if (home && (await queries.blueprint.count({ where })) > 0) return;
  throw new Refusal('conflict', {
    code: 'workflow_not_enabled',
    message: `The workflow "${name}" is not enabled in the space "${space.name}".`,
    hint: `${home ? 'A' : 'Commit it to a connected repository. Then a'} space admin enables it with PUT /catalog/launch_allowed.`,
  });
}

async function checkEnvironment(
  queries: Queries,
  name: string,
  { selector }: WorkflowDefinition,
  { target, trigger }: RunRequest & { target: RunTarget },
): Promise<void> {
  const { status, labels, isWorkflow } = await queries.environment.findUniqueOrThrow({
    where: { id: target.environmentId },
    select: { status: true, labels: true, isWorkflow: true },
  });
  if (isWorkflow) {
    throw new Refusal('invalid', {
      code: 'bound_to_run',
      message: `"${target.environmentId}" is a workflow's run, and a workflow runs only on an environment.`,
      hint: 'In a workflow, the id of its environment is .bindings.environment_id.',
    });
  }
  if (
    (hasEnded(status) || isEnding(status)) &&
    !mayFollowEnd(trigger?.type === 'event' ? trigger.event : null)
  )
    throw new Refusal('conflict', ENVIRONMENT_ENDED);
  if (selector && !matchesSelector(selector, labels as Label[])) {
    throw new Refusal('invalid', {
      code: 'selector_mismatch',
      message: `The workflow "${name}" is for environments with the labels "${formatSelector(selector)}".`,
      hint: 'Add the labels to the environment, or choose another.',
    });
  }
}
