import { randomUUID } from 'node:crypto';
import type { CreateChangeSetInput, ResourceChange } from '@aws-sdk/client-cloudformation';
import { Refusal } from '../../../problem.ts';
import type { Change } from '../../../protocol/messages.ts';
import { cloudFormation } from './clients.ts';
import { hintFor } from './hints.ts';
import type { ChangeSet, Definition } from './messages.ts';
import { CHANGE_SET_PREFIX } from './stacks.ts';
import { poll } from './waiting.ts';

const NO_CHANGES = /didn't contain changes|No updates are to be performed/;

const SUMMARIES: Partial<Record<string, string>> = { Add: 'create', Modify: 'update', Remove: 'delete' };

type Purpose = 'create' | 'update' | 'revert drift';

/** Undefined if the stack is as defined already. One that cannot be executed is removed. */
export async function createChangeSet(
  name: string,
  definition: Definition,
  purpose: Purpose,
): Promise<ChangeSet | undefined> {
  const created = await cloudFormation
    .createChangeSet(inputOf(name, definition, purpose))
    .catch((error: unknown) => {
      if (error instanceof Error && NO_CHANGES.test(error.message)) return undefined;
      throw error;
    });
  if (!created) return undefined;
  const { Id: id = '', StackId: stackId = '' } = created;
  try {
    const { Status, StatusReason = '' } = await poll(async () => {
      const found = await cloudFormation.describeChangeSet({ ChangeSetName: id });
      return /_(PENDING|IN_PROGRESS)$/.test(found.Status ?? '') ? undefined : found;
    });
    if (Status === 'CREATE_COMPLETE')
      return { id, stackId, changes: await listChanges(id), revertsDrift: purpose === 'revert drift' };
    if (!NO_CHANGES.test(StatusReason)) throw await refusalOf(id, StatusReason);
  } catch (error) {
    const removal = purpose === 'create' ? cloudFormation.deleteStack({ StackName: stackId }) : discard(id);
    await removal.catch(() => undefined);
    throw error;
  }
  await discard(id);
  return undefined;
}

export async function discard(id: string): Promise<void> {
  await cloudFormation.deleteChangeSet({ ChangeSetName: id });
}

function inputOf(
  name: string,
  { template, parameters, tags }: Definition,
  purpose: Purpose,
): CreateChangeSetInput {
  const changeSetName = CHANGE_SET_PREFIX + randomUUID();
  return {
    ...template,
    StackName: name,
    ChangeSetName: changeSetName,
    ClientToken: changeSetName,
    ChangeSetType: purpose === 'create' ? 'CREATE' : 'UPDATE',
    ...(purpose === 'revert drift' && { DeploymentMode: 'REVERT_DRIFT' }),
    Capabilities: ['CAPABILITY_IAM', 'CAPABILITY_NAMED_IAM', 'CAPABILITY_AUTO_EXPAND'],
    Parameters: parameters.map(([ParameterKey, ParameterValue]) => ({ ParameterKey, ParameterValue })),
    Tags: tags.map(([Key, Value]) => ({ Key, Value })),
  };
}

/** A failed validation gives its cause only in the change set's events. */
async function refusalOf(id: string, reason: string): Promise<Refusal> {
  const found = reason.includes('EarlyValidation')
    ? await cloudFormation.describeEvents({ ChangeSetName: id }).catch(() => undefined)
    : undefined;
  const causes = (found?.OperationEvents ?? []).flatMap((event) => event.ValidationStatusReason ?? []);
  const message = [`CloudFormation refused the change set: ${reason}`, ...causes.slice(0, 5)].join('\n');
  return new Refusal('invalid', { code: 'change_set_failed', message, hint: hintFor(message) });
}

async function listChanges(id: string): Promise<Change[]> {
  const changes: ResourceChange[] = [];
  let token: string | undefined;
  do {
    const page = await cloudFormation.describeChangeSet({
      ChangeSetName: id,
      IncludePropertyValues: true,
      NextToken: token,
    });
    changes.push(...(page.Changes ?? []).flatMap(({ ResourceChange: change }) => change ?? []));
    token = page.NextToken;
  } while (token);
  return changes.every(isPrecaution) ? [] : changes.map(changeOf);
}

/** CloudFormation always lists nested stacks, and what reads their outputs, in case their templates have changed. */
function isPrecaution({ Action, Details = [] }: ResourceChange): boolean {
  const sources = Details.map(({ ChangeSource }) => ChangeSource);
  return (
    Action === 'Modify' &&
    sources.length > 0 &&
    sources.every((source) => source === 'Automatic' || source === 'ResourceAttribute')
  );
}

function changeOf({ LogicalResourceId = '', Action, Replacement, Details = [] }: ResourceChange): Change {
  const lines = Details.flatMap(({ Target: { Path, BeforeValue = '(none)', AfterValue = '(none)' } = {} }) =>
    Path ? [`${Path}: ${BeforeValue} -> ${AfterValue}`] : [],
  );
  const replacement =
    Replacement === 'True' ? 'replace' : Replacement === 'Conditional' && 'update or replace';
  return {
    target: LogicalResourceId,
    summary: replacement || (SUMMARIES[Action ?? ''] ?? String(Action).toLowerCase()),
    ...(lines.length > 0 && { diff: [...new Set(lines)].join('\n') }),
  };
}
