import { type Caller, findUserAsCaller, hasRole } from '../../access/people/caller.ts';
import { listNames } from '../../blueprint/suggest.ts';
import { WORKFLOW_EVENTS } from '../../blueprint/workflow.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import { isDatabaseUnavailable } from '../../db/errors.ts';
import type { Firing, Space } from '../../db/generated/client.ts';
import type { DatabaseContext, ServerContext } from '../../environments/context.ts';
import {
  type AttachmentSettings,
  givenInputs,
  givenReferences,
} from '../../environments/model/attachments.ts';
import { loadAttachment } from '../../environments/store/attachments.ts';
import { listResources } from '../../environments/views/deployed.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import type { RunTarget } from '../bound-environment.ts';
import { keyOfTrigger, type RunRequest, startRun } from '../start-run.ts';
import { closeFiring, fanOut, type Outcome } from './firings.ts';

/** The refusals that say that the run is no longer wanted, and not that something is wrong. */
const SKIPS = [
  'environment_ended',
  'selector_mismatch',
  'workflow_not_enabled',
  'no_matching_resource',
  'launch_failed',
];

const DISABLED: Problem = {
  code: 'workflow_not_enabled',
  message: 'The workflow was disabled or removed before its run could start.',
};
const LAUNCH_FAILED: Problem = {
  code: 'launch_failed',
  message: "The environment's launch failed, so this run did not start.",
  hint: 'The event "Environment Active With Error" triggers a workflow then.',
};

/** Starts a firing's run, or records why there is none. It is safe to repeat, also on two servers at once. */
export async function startFiring(context: ServerContext, firing: Firing): Promise<void> {
  const { prisma } = context.db;
  try {
    const outcome = await attempt(context, firing);
    if (outcome) await closeFiring(prisma, firing.id, outcome);
  } catch (error) {
    // The firing is claimed again in a moment.
    if (isDatabaseUnavailable(error)) throw error;
    const problem = problemOf(error);
    await closeFiring(prisma, firing.id, {
      status: SKIPS.includes(problem.code) ? 'skipped' : 'failed',
      problem,
    });
    if (!(error instanceof Refusal)) throw error;
  }
}

/** Undefined once other firings have taken its place. */
async function attempt(context: ServerContext, firing: Firing): Promise<Outcome | undefined> {
  const { prisma } = context.db;
  const { id, environmentId, grainPath, resourceId, depth } = firing;
  const { space, status } = await prisma.environment.findUniqueOrThrow({
    where: { id: environmentId },
    select: { space: true, status: true },
  });
  // A server may have died after it started the run, and the workflow may have been disabled since.
  const earlier = await prisma.environment.findUnique({
    where: { spaceId_idempotencyKey: { spaceId: space.id, idempotencyKey: keyOfTrigger(id) } },
    select: { id: true },
  });
  if (earlier) return { status: 'started', runId: earlier.id };

  const workflow = (await listEnabledWorkflows(prisma, space.id)).find(({ key }) => key === firing.workflow);
  if (!workflow) throw new Refusal('conflict', DISABLED);
  if (workflow.errors.length > 0) throw new Refusal('invalid', workflow.errors);
  const event = WORKFLOW_EVENTS.find((name) => name === firing.cause);
  if (event === 'Environment Launched' && status === 'active_with_error')
    throw new Refusal('conflict', LAUNCH_FAILED);
  const enabler = await findEnabler(prisma, space, workflow);

  const resource = grainPath === null || resourceId === null ? undefined : { grainPath, id: resourceId };
  if (!resource && workflow.definition.scope === 'env_resource') {
    const resources = (await findTargets(context, environmentId, workflow)).flatMap(
      ({ resource }) => resource ?? [],
    );
    await prisma.$transaction((tx) => fanOut(tx, firing, resources));
    return undefined;
  }
  const settings = await loadAttachment(prisma, context.keyring, environmentId, workflow.key);
  const { request, caller } = applySettings(workflow, settings, enabler);
  const trigger: RunRequest['trigger'] = event ? { type: 'event', event } : { type: 'cron' };
  const run = await startRun(
    context,
    space,
    { ...request, target: { environmentId, resource }, trigger, depth },
    caller,
    id,
  );
  return { status: 'started', runId: run.id };
}

/** Whoever enabled the workflow, for as long as they could enable it again. */
export async function findEnabler(
  queries: Queries,
  space: Space,
  { enabledBy, enabledAt, enabledAsAdmin }: EnabledWorkflow,
): Promise<Caller> {
  const user = await findUserAsCaller(queries, enabledBy, enabledAt);
  if (user && hasRole(user, space.id, 'space_admin'))
    return enabledAsAdmin ? user : asSpaceAdmin(user, space.id);
  throw new Refusal('forbidden', {
    code: 'enabler_lost_access',
    message: `The workflow runs as ${enabledBy}, who enabled it and is no longer an admin of this space.`,
    hint: 'A space admin can enable it again, and it then runs as them.',
  });
}

/** A stored input is trusted no further than whoever gave it, whoever the run is for. */
export function applySettings(
  { name, repository, outline, spaceId }: EnabledWorkflow,
  settings: AttachmentSettings,
  runner: Caller,
): { request: RunRequest; caller: Caller } {
  const inputs = givenInputs(settings, outline.inputs);
  const references = givenReferences(settings, outline.references);
  const givers = Object.keys(inputs).map((input) => settings.inputs[input]?.givenBy);
  // An input may choose the agent, and some agents serve only account admins.
  const isLowered = runner.isAdmin && givers.some((giver) => giver !== 'admin');
  return {
    request: {
      blueprint: { name, repository },
      instantiation: name,
      inputs,
      hasExactInputs: true,
      references,
      isFromMember: givers.includes('member'),
    },
    caller: isLowered ? asSpaceAdmin(runner, spaceId) : runner,
  };
}

function asSpaceAdmin(user: Caller, spaceId: number): Caller {
  return { ...user, isAdmin: false, roles: new Map([[spaceId, 'space_admin']]) };
}

/** The environment, or for the scope `env_resource` each of its resources that has one of the workflow's types. */
export async function findTargets(
  context: DatabaseContext,
  environmentId: string,
  { definition: { scope, resourceTypes } }: EnabledWorkflow,
): Promise<RunTarget[]> {
  if (scope !== 'env_resource') return [{ environmentId }];
  const resources = (await listResources(context, environmentId)).filter(({ type }) =>
    resourceTypes.includes(type),
  );
  if (resources.length > 0)
    return resources.map(({ grain, name }) => ({ environmentId, resource: { grainPath: grain, id: name } }));
  throw new Refusal('conflict', {
    code: 'no_matching_resource',
    message: `The environment has no resource of the types ${listNames(resourceTypes)}.`,
  });
}
