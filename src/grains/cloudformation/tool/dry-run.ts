import type { DryRunPurpose } from '../../../protocol/api.ts';
import type { Outcome } from '../../sdk/kind.ts';
import { type Deployment, without } from '../record.ts';
import { createChangeSet, discard } from './change-sets.ts';
import { cloudFormation } from './clients.ts';
import { planUpdate } from './deploy.ts';
import { deletePreviewStack } from './destroy.ts';
import { detectDrift } from './drift.ts';
import { follow, settle } from './events.ts';
import type { Definition } from './messages.ts';
import { describeResources } from './resources.ts';
import { findOwnStack, previewNameOf, type Stack, wasNeverCreated } from './stacks.ts';
import { removeUploads, upload } from './uploads.ts';

/** Makes a change set and removes it again, with all that it needed. */
export async function dryRun(
  deployment: Deployment,
  definition: Definition,
  purpose: DryRunPurpose,
): Promise<Outcome> {
  const stack = await settle(await findOwnStack(deployment));
  try {
    await upload(definition.uploads);
    const look = purpose === 'preview' ? previewUpdate : checkDrift;
    const outcome = await (stack && !wasNeverCreated(stack)
      ? look(stack, definition)
      : previewCreation(deployment, definition));
    console.error(`Resources that would change: ${String(outcome.changes?.length ?? 0)}.`);
    return outcome;
  } finally {
    const left = await removeUploads(without(definition.uploads, deployment.uploads));
    for (const { message } of left) console.error(message);
  }
}

async function previewCreation(deployment: Deployment, definition: Definition): Promise<Outcome> {
  await deletePreviewStack(deployment);
  const changeSet = await createChangeSet(previewNameOf(deployment), definition, 'create');
  if (changeSet)
    await follow(changeSet.stackId, () => cloudFormation.deleteStack({ StackName: changeSet.stackId }));
  return { outputs: {}, unknownOutputs: 'all', changes: changeSet?.changes ?? [], warnings: [] };
}

async function previewUpdate(stack: Stack, definition: Definition): Promise<Outcome> {
  const { changeSet, warnings } = await planUpdate(stack, definition);
  if (!changeSet) return { outputs: stack.outputs, changes: [], warnings };
  await discard(changeSet.id);
  return { outputs: stack.outputs, unknownOutputs: 'all', changes: changeSet.changes, warnings };
}

/** The change set finds what someone has changed through CloudFormation, such as a parameter. */
async function checkDrift(stack: Stack, definition: Definition): Promise<Outcome> {
  const drift = await detectDrift(stack.id);
  const changeSet = await createChangeSet(stack.name, definition, 'update');
  if (changeSet) await discard(changeSet.id);
  const others = (changeSet?.changes ?? [])
    .filter(({ target }) => !drift.some((found) => found.target === target))
    .map(({ target, summary }) => ({ target, summary }));
  const resources = await describeResources(stack.id);
  return { outputs: stack.outputs, changes: [...drift, ...others], resources, warnings: [] };
}
