import { paginateListStackResources } from '@aws-sdk/client-cloudformation';
import type { Resource } from '../../../protocol/messages.ts';
import { cloudFormation } from './clients.ts';
import { NESTED_STACK } from './stacks.ts';

export interface StackResource {
  /** Its logical id, after those of the nested stacks that it is in. */
  name: string;
  type: string;
  id: string;
}

export async function listResources(stackId: string, parent = ''): Promise<StackResource[]> {
  const resources: StackResource[] = [];
  for await (const page of paginateListStackResources({ client: cloudFormation }, { StackName: stackId })) {
    for (const summary of page.StackResourceSummaries ?? []) {
      const { LogicalResourceId = '', ResourceType: type = '', PhysicalResourceId: id = '' } = summary;
      if (summary.ResourceStatus === 'DELETE_COMPLETE') continue;
      const name = parent + LogicalResourceId;
      resources.push({ name, type, id });
      if (type === NESTED_STACK && id !== '') resources.push(...(await listResources(id, `${name}/`)));
    }
  }
  return resources;
}

/** Undefined if they cannot be listed, which must not fail a deploy that has succeeded. */
export async function describeResources(stackId: string): Promise<Resource[] | undefined> {
  const [, , , region = '', account = ''] = stackId.split(':');
  const resources = await listResources(stackId).catch(() => undefined);
  return resources?.map(({ name, type, id }) => ({
    name,
    type,
    attributes: Object.entries({ id, region, account_id: account, stack_id: stackId }).map(
      ([key, value]) => ({
        name: key,
        value,
      }),
    ),
  }));
}
