import { paginateDescribeStackEvents, type StackEvent } from '@aws-sdk/client-cloudformation';
import { Refusal } from '../../../problem.ts';
import { cloudFormation } from './clients.ts';
import { hintFor } from './hints.ts';
import { describeStack, isBusy, NESTED_STACK, type Stack } from './stacks.ts';
import { poll } from './waiting.ts';

const MAX_REASONS = 5;
/** What CloudFormation says of the resources that it gave up because another one failed. */
const KNOCK_ON = /^Resource \w+ cancelled/;

export interface Ending {
  /** Undefined once it is deleted. */
  stack: Stack | undefined;
  /** Oldest first. */
  events: StackEvent[];
}

/** Logs the stack's events from now until it is at rest. `start` begins an operation; without it, one is under way. */
export async function follow(id: string, start?: () => Promise<unknown>): Promise<Ending> {
  const { StackEvents: [newest] = [] } = await cloudFormation.describeStackEvents({ StackName: id });
  await start?.();
  const events: StackEvent[] = [];
  return poll(async () => {
    const stack = await describeStack(id);
    if (!stack) return { stack, events };
    const last = (events.at(-1) ?? newest)?.EventId;
    for (const event of await listEvents(id, ({ EventId }) => EventId === last)) {
      events.push(event);
      console.error(lineOf(event));
    }
    if (stack.status === 'DELETE_COMPLETE') return { stack: undefined, events };
    // For a moment, the status may still be the one from before the operation.
    const isCurrent = events.some((event) => isOfStack(event) && event.ResourceStatus === stack.status);
    return !isBusy(stack) && (isCurrent || !start) ? { stack, events } : undefined;
  });
}

/** Waits for what an earlier run, or someone else, has started. */
export async function settle(stack: Stack | undefined): Promise<Stack | undefined> {
  if (!stack || !isBusy(stack)) return stack;
  console.error(`The stack ${stack.name} is ${stack.status}. Waiting for that to finish.`);
  return (await follow(stack.id)).stack;
}

export async function failureOf({ stack, events }: Ending, name: string): Promise<Refusal> {
  const reasons = (await reasonsIn(events, '')).slice(0, MAX_REASONS);
  const status = stack?.status ?? 'DELETE_COMPLETE';
  const message = [
    `The stack ${name} ended as ${status}.`,
    ...(reasons.length > 0 ? reasons : [stack?.reason ?? '']),
  ]
    .join('\n')
    .trim();
  return new Refusal('invalid', { code: 'stack_failed', message, hint: hintFor(message) });
}

async function reasonsIn(events: StackEvent[], parent: string): Promise<string[]> {
  const reasons: string[] = [];
  for (const event of events) {
    const { ResourceType: type = '', ResourceStatusReason: reason = '', PhysicalResourceId: id } = event;
    if (!event.ResourceStatus?.endsWith('_FAILED') || isOfStack(event) || KNOCK_ON.test(reason)) continue;
    const name = parent + String(event.LogicalResourceId);
    const since = Number(events[0]?.Timestamp);
    const nested =
      type === NESTED_STACK && id
        ? await listEvents(id, ({ Timestamp }) => Number(Timestamp) < since).catch(() => [])
        : [];
    const within = await reasonsIn(nested, `${name}/`);
    reasons.push(...(within.length > 0 ? within : [`${name} (${type}): ${reason}`]));
  }
  return reasons;
}

/** Oldest first. */
async function listEvents(id: string, isKnown: (event: StackEvent) => boolean): Promise<StackEvent[]> {
  const events: StackEvent[] = [];
  for await (const page of paginateDescribeStackEvents({ client: cloudFormation }, { StackName: id })) {
    for (const event of page.StackEvents ?? []) {
      if (isKnown(event)) return events.reverse();
      events.push(event);
    }
  }
  return events.reverse();
}

function isOfStack({ PhysicalResourceId, StackId }: StackEvent): boolean {
  return PhysicalResourceId === StackId;
}

function lineOf(event: StackEvent): string {
  const { Timestamp, ResourceStatus, ResourceType, LogicalResourceId, ResourceStatusReason } = event;
  const time = Timestamp?.toISOString().slice(11, 19);
  return [time, ResourceStatus?.padEnd(20), ResourceType, LogicalResourceId, ResourceStatusReason]
    .filter(Boolean)
    .join('  ');
}
