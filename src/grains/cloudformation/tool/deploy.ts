import { randomUUID } from 'node:crypto';
import type { Problem } from '../../../problem.ts';
import type { Change } from '../../../protocol/messages.ts';
import type { Outcome } from '../../sdk/kind.ts';
import type { Deployment } from '../record.ts';
import { createChangeSet, discard } from './change-sets.ts';
import { cloudFormation } from './clients.ts';
import { deleteStack } from './destroy.ts';
import { detectDrift } from './drift.ts';
import { failureOf, follow, settle } from './events.ts';
import { explain } from './hints.ts';
import type { ChangeSet, Definition, Reply } from './messages.ts';
import { describeResources } from './resources.ts';
import { describeStack, findOwnStack, type Stack, wasNeverCreated } from './stacks.ts';
import { removeUploads, upload } from './uploads.ts';
import { isStopped, throwIfStopped } from './waiting.ts';

/** Makes the change set that a deploy executes. With none to execute, the reply is the deploy's outcome. */
export async function plan(deployment: Deployment, definition: Definition): Promise<Reply> {
  const { name, region } = deployment;
  const stack = await settle(await findOwnStack(deployment));
  await upload(definition.uploads);
  if (stack && !wasNeverCreated(stack)) {
    const { changeSet, warnings } = await planUpdate(stack, definition);
    if (changeSet) return { changeSet, outcome: { outputs: {}, warnings } };
    console.error(`The stack ${name} is up to date.`);
    return { outcome: { outputs: stack.outputs, resources: await describeResources(stack.id), warnings } };
  }
  if (stack) {
    console.error(`The stack ${name} is ${stack.status} and cannot be updated, so it is made anew.`);
    await deleteStack(stack);
  }
  console.error(`Creating the stack ${name} in ${region}.`);
  const changeSet = await createChangeSet(name, definition, 'create');
  if (!changeSet) throw new Error('CloudFormation made no change set for a new stack.');
  return { changeSet, outcome: { outputs: {}, warnings: [] } };
}

/** A plain change set compares templates only. If it changes no resource, the deploy is a reconcile, and undoes drift. */
export async function planUpdate(
  stack: Stack,
  definition: Definition,
): Promise<{ changeSet: ChangeSet | undefined; warnings: Problem[] }> {
  const plain = await createChangeSet(stack.name, definition, 'update');
  if (plain && plain.changes.length > 0) return { changeSet: plain, warnings: [] };
  const { drift, warnings } = await lookForDrift(stack.id);
  if (drift.length === 0) return { changeSet: plain, warnings };
  if (plain) await discard(plain.id);
  const changeSet = await createChangeSet(stack.name, definition, 'revert drift');
  return { changeSet, warnings: changeSet ? [] : driftRemains(drift) };
}

export async function apply({ name, uploads }: Deployment, changeSet: ChangeSet): Promise<Outcome> {
  const { id, stackId, changes, revertsDrift } = changeSet;
  for (const { target, summary } of changes) console.error(`  ${summary} ${target}`);
  const ending = await follow(stackId, () => {
    throwIfStopped();
    return cloudFormation.executeChangeSet({ ChangeSetName: id, ClientRequestToken: `run-${randomUUID()}` });
  }).catch(async (error: unknown) => {
    if (isStopped()) await interrupt(stackId);
    throw error;
  });

  const { stack } = ending;
  const found = { outputs: stack?.outputs ?? {}, resources: await describeResources(stackId) };
  if (!stack || !/^(CREATE|UPDATE)_COMPLETE$/.test(stack.status))
    return { ...found, error: explain(await failureOf(ending, name)), warnings: [] };
  const drifted = revertsDrift ? driftRemains((await lookForDrift(stackId)).drift) : [];
  return { ...found, changes, warnings: [...drifted, ...(await removeUploads(uploads))] };
}

/** A creation cannot be cancelled. Deleting the stack stops it, and undoes what a rollback would. */
async function interrupt(id: string): Promise<void> {
  const { status } = (await describeStack(id)) ?? {};
  if (status === 'UPDATE_IN_PROGRESS') {
    await cloudFormation.cancelUpdateStack({ StackName: id });
    console.error('The update is cancelled, and CloudFormation is rolling the stack back.');
  } else if (status === 'CREATE_IN_PROGRESS' || status === 'REVIEW_IN_PROGRESS') {
    await cloudFormation.deleteStack({ StackName: id });
    console.error('The creation is cancelled, and CloudFormation is deleting the stack.');
  }
}

/** A credential that may deploy need not be allowed to detect drift. */
async function lookForDrift(id: string): Promise<{ drift: Change[]; warnings: Problem[] }> {
  try {
    return { drift: await detectDrift(id), warnings: [] };
  } catch (error) {
    throwIfStopped();
    const message = `Any drift stays as it is. ${explain(error).message}`;
    return { drift: [], warnings: [{ code: 'drift_not_checked', message }] };
  }
}

function driftRemains(drift: Change[]): Problem[] {
  if (drift.length === 0) return [];
  const names = drift.slice(0, 20).map(({ target }) => target);
  const message = `CloudFormation did not undo the drift of ${names.join(', ')}.`;
  return [{ code: 'drift_remains', message, hint: 'Put it right by hand, or change the template to match.' }];
}
