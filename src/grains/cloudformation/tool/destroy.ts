import { Refusal } from '../../../problem.ts';
import type { Outcome } from '../../sdk/kind.ts';
import type { Deployment } from '../record.ts';
import { cloudFormation } from './clients.ts';
import { failureOf, follow, settle } from './events.ts';
import { listResources } from './resources.ts';
import { findStack, previewNameOf, type Stack, wasNeverCreated } from './stacks.ts';
import { removeUploads } from './uploads.ts';
import { throwIfStopped } from './waiting.ts';

export async function destroy(deployment: Deployment, isDryRun: boolean): Promise<Outcome> {
  const { name, region, uploads } = deployment;
  const stack = await findStack(deployment);
  if (stack === 'foreign') console.error(`This grain did not create the stack ${name}, so it is left alone.`);
  else if (!stack) console.error(`There is no stack ${name} in ${region}.`);
  const own = typeof stack === 'object' ? stack : undefined;
  const resources = own ? await listResources(own.id).catch(() => []) : [];
  const changes = resources.map((resource) => ({ target: resource.name, summary: 'delete' }));
  if (isDryRun) return { outputs: {}, changes, warnings: [] };

  if (own) await deleteStack(own);
  await deletePreviewStack(deployment);
  return { outputs: {}, changes, warnings: await removeUploads(uploads) };
}

export async function leaveRegion(deployment: Deployment, isDryRun: boolean): Promise<Outcome> {
  const stack = await findStack(deployment);
  if (typeof stack === 'object' && !wasNeverCreated(stack)) {
    throw new Refusal('conflict', {
      code: 'region_changed',
      message: `The stack ${stack.name} is in ${deployment.region}, and a stack cannot move to another region.`,
      hint: 'Put the region back. To delete this stack and create another, give the grain a new name.',
    });
  }
  if (typeof stack === 'object' && !isDryRun) await deleteStack(stack);
  return { outputs: {}, warnings: [] };
}

/** A stack can be deleted while it is being created, but not during an update or a rollback. */
export async function deleteStack(found: Stack): Promise<void> {
  if (found.status === 'UPDATE_IN_PROGRESS') {
    // It fails if the update has just finished.
    await cloudFormation.cancelUpdateStack({ StackName: found.id }).catch(() => undefined);
  }
  const stack = found.status === 'CREATE_IN_PROGRESS' ? found : await settle(found);
  if (!stack) return;
  console.error(`Deleting the stack ${stack.name}.`);
  const ending = await follow(stack.id, () => {
    throwIfStopped();
    return cloudFormation.deleteStack({ StackName: stack.id });
  });
  if (ending.stack) throw await failureOf(ending, stack.name);
}

/** A preview that was killed may have left one. */
export async function deletePreviewStack(deployment: Deployment): Promise<void> {
  const stack = await findStack({ name: previewNameOf(deployment) });
  if (typeof stack === 'object') await deleteStack(stack);
}
