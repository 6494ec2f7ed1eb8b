import type { Caller } from '../../access/people/caller.ts';
import { agentsOf, requireAgentsServe } from '../../agents/admins-only.ts';
import type { Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { rereadInputs } from '../engine/reread-inputs.ts';
import { seal } from '../model/sealed.ts';
import { requireStatus } from '../planning/choose-grains.ts';
import { planUpdate, UPDATABLE, type UpdateRequest } from '../planning/plan-update.ts';
import { withEnvironment } from '../store/lock.ts';
import { dropUnusedBindings } from './remove-secret.ts';

/**
 * Changes inputs and commits, and deploys again the grains that then render differently. After a failed teardown
 * nothing is deployed: the next attempt to end it uses the changes.
 */
export async function updateEnvironment(
  context: ServerContext,
  space: Space,
  environmentId: string,
  request: UpdateRequest,
  caller: Caller,
): Promise<void> {
  // Planning may fetch from git, so it takes no lock.
  const plan = await planUpdate(context, space, environmentId, request, caller);

  await withEnvironment(context, environmentId, async (locked) => {
    const { tx, keyring, environment, events } = locked;
    requireStatus(environment.status, UPDATABLE, 'updated');
    if (environment.revision !== plan.revision) {
      throw new Refusal('conflict', {
        code: 'concurrent_update',
        message: 'Another update came first.',
        hint: 'Read the environment, and send this one again if it still applies.',
      });
    }
    await dropUnusedBindings(tx, keyring, environmentId);
    await requireAgentsServe(tx, caller, [...plan.agents, ...(await agentsOf(tx, environmentId))]);
    environment.inputs = seal(keyring, 'inputs', plan.inputs);
    await tx.environment.updateMany({
      where: { id: environmentId },
      data: { inputs: environment.inputs, revision: { increment: 1 }, askedByAdmin: caller.isAdmin },
    });
    await tx.pin.createMany({
      data: plan.pins.map((pin) => ({ ...pin, environmentId })),
      skipDuplicates: true,
    });
    for (const { path, role } of plan.amended) {
      await tx.grain.updateMany({
        where: { environmentId, path },
        data: { definition: seal(keyring, 'definition', role) },
      });
    }
    events.push({ type: 'request', action: 'update', actor: caller.email });
    await (environment.status === 'terminating_failed'
      ? rereadInputs(locked, plan.corrections)
      : advance(locked, { type: 'rerun', paths: plan.affected }));
  });
}
