import type { Caller } from '../access/people/caller.ts';
import { didYouMean, listNames } from '../blueprint/suggest.ts';
import type { Space } from '../db/generated/client.ts';
import { submitOperation } from '../environments/commands/submit.ts';
import type { ServerContext } from '../environments/context.ts';
import { actorOf } from '../environments/model/events.ts';
import { listActions, listResources } from '../environments/views/deployed.ts';
import { Refusal } from '../problem.ts';
import { resourceNotFound, type RunTarget } from './bound-environment.ts';
import { startRun } from './start-run.ts';

export interface ResourceAction extends Required<RunTarget> {
  name: string;
  isFromMember: boolean;
}

/** As a limit, any other name would be a pattern, which could match more hosts than the one that was meant. */
const PLAIN_HOST = /^[\w.-]+(?::\d+)?$/;

/**
 * Torque's actions on a resource are playbooks of its own. Here the name is that of an action that the resource's grain
 * declares, or else of an enabled workflow for single resources.
 */
export async function runResourceAction(
  context: ServerContext,
  space: Space,
  { name, isFromMember, ...target }: ResourceAction,
  caller: Caller,
): Promise<{ operationId?: string; runId?: string }> {
  const { environmentId, resource } = target;
  const ofGrain = ({ grain }: { grain: string }): boolean => grain === resource.grainPath;
  const names = (await listResources(context, environmentId)).filter(ofGrain).map((each) => each.name);
  if (!names.includes(resource.id)) throw resourceNotFound(resource, names);

  const declared = (await listActions(context, space.id, environmentId)).filter(ofGrain);
  if (declared.some((action) => action.name === name)) {
    if (!PLAIN_HOST.test(resource.id)) throw notAPlainHost(resource.id);
    const request = {
      ...{ target: { name }, grains: [{ path: resource.grainPath }], inputs: {}, isFromMember },
      options: { limit: resource.id },
    };
    const submission = { request: { kind: 'action' as const, ...request }, actor: actorOf(caller) };
    return { operationId: await submitOperation(context, space, environmentId, submission) };
  }

  const workflows = await context.db.prisma.blueprint.findMany({
    where: { repository: { spaceId: space.id }, workflowScope: 'env_resource', enabledBy: { not: null } },
    select: { name: true, repository: { select: { name: true } } },
  });
  const [workflow, other] = workflows.filter((each) => each.name === name);
  if (!workflow)
    throw unknownAction(
      name,
      [...declared, ...workflows].map((each) => each.name),
    );
  // Without a repository, a name that two of them have is refused as it is for a launch.
  const blueprint = { name, repository: other ? undefined : workflow.repository.name };
  return { runId: (await startRun(context, space, { blueprint, target }, caller)).id };
}

function notAPlainHost(host: string): Refusal {
  return new Refusal('invalid', {
    code: 'invalid_request',
    message: `Ansible would read the name "${host}" as a pattern.`,
    hint: 'Start the action with POST /operations, and choose the host in "limit".',
  });
}

function unknownAction(name: string, known: string[]): Refusal {
  return new Refusal('not_found', {
    code: 'action_not_found',
    message: `"${name}" is neither an action of the grain nor an enabled workflow of the scope "env_resource".`,
    hint: didYouMean(name, known) ?? `Those are: ${listNames(known)}.`,
  });
}
