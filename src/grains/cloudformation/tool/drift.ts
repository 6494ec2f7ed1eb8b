import { paginateDescribeStackResourceDrifts, type StackResourceDrift } from '@aws-sdk/client-cloudformation';
import { Refusal } from '../../../problem.ts';
import type { Change } from '../../../protocol/messages.ts';
import { cloudFormation } from './clients.ts';
import { hintFor } from './hints.ts';
import { listResources } from './resources.ts';
import { NESTED_STACK } from './stacks.ts';
import { poll } from './waiting.ts';

/** The resources that were changed or deleted outside CloudFormation, which checks each nested stack by itself. */
export async function detectDrift(stackId: string): Promise<Change[]> {
  const nested = (await listResources(stackId)).filter(({ type, id }) => type === NESTED_STACK && id !== '');
  const changes = await detectIn(stackId, '');
  for (const { name, id } of nested) changes.push(...(await detectIn(id, `${name}/`)));
  return changes;
}

async function detectIn(StackName: string, parent: string): Promise<Change[]> {
  const { StackDriftDetectionId } = await cloudFormation.detectStackDrift({ StackName });
  const { DetectionStatus, DetectionStatusReason = '' } = await poll(async () => {
    const found = await cloudFormation.describeStackDriftDetectionStatus({ StackDriftDetectionId });
    return found.DetectionStatus === 'DETECTION_IN_PROGRESS' ? undefined : found;
  });
  if (DetectionStatus !== 'DETECTION_COMPLETE') {
    const message = `CloudFormation could not check the stack for drift: ${DetectionStatusReason}`;
    throw new Refusal('invalid', { code: 'drift_detection_failed', message, hint: hintFor(message) });
  }
  const pages = paginateDescribeStackResourceDrifts(
    { client: cloudFormation },
    { StackName, StackResourceDriftStatusFilters: ['MODIFIED', 'DELETED'] },
  );
  const changes: Change[] = [];
  for await (const { StackResourceDrifts = [] } of pages)
    changes.push(...StackResourceDrifts.map((drift) => changeOf(drift, parent)));
  return changes;
}

function changeOf(drift: StackResourceDrift, parent: string): Change {
  const { LogicalResourceId = '', StackResourceDriftStatus, PropertyDifferences = [] } = drift;
  const paths = PropertyDifferences.map(({ PropertyPath }) => PropertyPath).join(', ');
  const summary = StackResourceDriftStatus === 'DELETED' ? 'deleted' : `modified ${paths}`.trim();
  return { target: parent + LogicalResourceId, summary };
}
