import { Refusal } from '../../../problem.ts';
import type { Deployment } from '../record.ts';
import { CLIENT_SETTINGS, cloudFormation } from './clients.ts';

export const CHANGE_SET_PREFIX = 'grainyard-';
export const NESTED_STACK = 'AWS::CloudFormation::Stack';

export interface Stack {
  id: string;
  name: string;
  status: string;
  reason?: string;
  outputs: Record<string, string>;
}

/** In another account the stack would seem to be gone, and so be made twice or left running. */
export async function requireAccount({ id, name }: Deployment): Promise<void> {
  if (id === undefined) return;
  const { STS } = await import('@aws-sdk/client-sts');
  const { Account: account } = await new STS(CLIENT_SETTINGS).getCallerIdentity();
  const deployed = id.split(':')[4];
  if (account === deployed) return;
  throw new Refusal('conflict', {
    code: 'wrong_account',
    message: `The stack ${name} is in the AWS account ${String(deployed)}, but the grain's credentials are now for ${String(account)}.`,
    hint: "Give the grain's credential the keys or a role of the stack's account, and try again.",
  });
}

/** By its id, a deleted stack is found too. */
export async function describeStack(nameOrId: string): Promise<Stack | undefined> {
  const reply = await cloudFormation.describeStacks({ StackName: nameOrId }).catch((error: unknown) => {
    if (
      error instanceof Error &&
      error.name === 'ValidationError' &&
      error.message.includes('does not exist')
    )
      return undefined;
    throw error;
  });
  const [stack] = reply?.Stacks ?? [];
  if (!stack) return undefined;
  const outputs = (stack.Outputs ?? []).map(
    ({ OutputKey = '', OutputValue = '' }) => [OutputKey, OutputValue] as const,
  );
  const {
    StackId: id = '',
    StackName: name = '',
    StackStatus: status = '',
    StackStatusReason: reason,
  } = stack;
  return { id, name, status, reason, outputs: Object.fromEntries(outputs) };
}

/** The stack of that name, unless someone else has made it. */
export async function findStack({
  name,
  id,
}: Pick<Deployment, 'name' | 'id'>): Promise<Stack | 'foreign' | undefined> {
  const stack = await describeStack(name);
  if (!stack || stack.id === id) return stack;
  return isEmpty(stack) && (await hasOnlyOurChangeSets(stack)) ? stack : 'foreign';
}

export async function findOwnStack(deployment: Pick<Deployment, 'name' | 'id'>): Promise<Stack | undefined> {
  const stack = await findStack(deployment);
  if (stack !== 'foreign') return stack;
  throw new Refusal('conflict', {
    code: 'stack_not_owned',
    message: `A stack named ${deployment.name} exists, and this grain did not create it.`,
    hint: 'Grainyard never takes over a stack. Delete that one yourself, or launch a new environment.',
  });
}

/** A run that is killed after its first change set leaves an empty stack, whose id it has not saved. */
async function hasOnlyOurChangeSets({ id }: Stack): Promise<boolean> {
  const { Summaries = [] } = await cloudFormation.listChangeSets({ StackName: id });
  return Summaries.length > 0 && Summaries.every((each) => each.ChangeSetName?.startsWith(CHANGE_SET_PREFIX));
}

/** No change set of it was ever executed. */
function isEmpty({ status }: Stack): boolean {
  return status === 'REVIEW_IN_PROGRESS';
}

export function isBusy(stack: Stack): boolean {
  return stack.status.endsWith('_IN_PROGRESS') && !isEmpty(stack);
}

/** Its creation never began or was rolled back, so it holds nothing, and must be deleted before another try. */
export function wasNeverCreated(stack: Stack): boolean {
  return isEmpty(stack) || ['ROLLBACK_COMPLETE', 'ROLLBACK_FAILED'].includes(stack.status);
}

/** A preview of a stack that does not exist makes its change set under this name. */
export function previewNameOf({ name }: Deployment): string {
  return `${name}-preview`;
}
