import type { Caller } from '../../access/people/caller.ts';
import { agentsOf, requireAgentsServe } from '../../agents/admins-only.ts';
import type { Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { startOperation } from '../engine/advance.ts';
import { updateTeardownInputs } from '../engine/teardown-inputs.ts';
import { actorOf } from '../model/events.ts';
import { planUpdate, type UpdatePlan, type UpdateRequest } from '../planning/plan-update.ts';
import { deploySteps } from '../planning/steps.ts';
import { requireAccepts } from '../status.ts';
import { loadOutline } from '../store/grains.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { insertOperation, markFinished, markStarted } from '../store/operations.ts';
import { insertNextRevision } from '../store/revisions.ts';
import { dropUnusedBindings } from './remove-secret.ts';

/**
 * Changes inputs and commits, and deploys again the grains that then render differently. After a failed teardown
 * nothing is deployed: the next attempt to end it uses the changes. Gives the operation's id.
 */
export async function updateEnvironment(
  context: ServerContext,
  space: Space,
  environmentId: string,
  request: UpdateRequest,
  caller: Caller,
): Promise<string> {
  // Planning may fetch from git, so it takes no lock.
  const plan = await planUpdate(context, space, environmentId, request, caller);

  return withEnvironment(context, environmentId, async (locked) => {
    const { tx, keyring, environment, events } = locked;
    requireAccepts(environment.status, 'updated');
    if (environment.version !== plan.version) {
      throw new Refusal('conflict', {
        code: 'concurrent_update',
        message: 'Another update came first.',
        hint: 'Read the environment, and send this one again if it still applies.',
      });
    }
    await dropUnusedBindings(tx, keyring, environmentId);
    await requireAgentsServe(tx, caller, [...plan.agents, ...(await agentsOf(tx, environmentId))]);
    events.push({ type: 'request', action: 'update', actor: caller.email });
    const options = plan.changedGrains.length > 0 ? { grains: plan.changedGrains } : undefined;
    const id = await insertOperation(locked, { kind: 'update', actor: actorOf(caller), options });
    const revision = await insertNextRevision(locked, plan.revision);

    if (environment.status === 'terminating_failed') await correctTeardown(locked, id, revision, plan);
    else {
      const steps = deploySteps(await loadOutline(locked), plan.affected);
      await startOperation(locked, { id, revision, steps, status: 'updating' });
    }
    return id;
  });
}

async function correctTeardown(
  locked: LockedEnvironment,
  id: string,
  revision: number,
  plan: UpdatePlan,
): Promise<void> {
  const { tx, environment } = locked;
  await markStarted(locked, id, { revisionBefore: environment.revision, revisionAfter: revision });
  await saveEnvironment(locked, { revision, version: environment.version + 1 });
  await tx.grain.updateMany({
    where: { environmentId: environment.id, path: { in: plan.revision.nodes.map(({ path }) => path) } },
    data: { revision },
  });
  await updateTeardownInputs(locked, plan.corrections);
  await markFinished(locked, id, 'succeeded');
}
