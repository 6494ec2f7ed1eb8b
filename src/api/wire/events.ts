import { z } from 'zod';
import {
  ApprovalStatus,
  OperationKind,
  OperationStatus,
  RunPhase,
  RunStatus,
} from '../../db/generated/enums.ts';
import { ACTIONS, SYSTEM } from '../../environments/model/events.ts';
import type { EventView } from '../../environments/views/events.ts';
import { COMPUTED_STATUS, computedStatus } from './environments.ts';
import { time } from './fields.ts';
import { GRAIN_STATE } from './grains.ts';

export const eventId = z.string().regex(/^\d{1,18}$/, "must be an event's id");

const stamp = z.object({ id: z.string().describe('A number that grows, with gaps.'), time });
const grain = z.string().describe("The grain's path.");

const happened = z.discriminatedUnion('type', [
  stamp.extend({
    type: z.literal('request'),
    action: z.enum(ACTIONS),
    actor: z.string(),
    grain: grain.optional(),
  }),
  stamp.extend({ type: z.literal('environment'), status: computedStatus }),
  stamp.extend({ type: z.literal('grain'), grain, status: z.enum(Object.values(GRAIN_STATE)) }),
  stamp.extend({
    type: z.literal('run'),
    grain,
    run: z.string(),
    phase: z.enum(RunPhase),
    status: z.enum(RunStatus),
  }),
  stamp.extend({
    type: z.literal('approval'),
    grain,
    approval: z.string(),
    status: z.enum(ApprovalStatus),
    actor: z.string().optional(),
  }),
  stamp
    .extend({
      type: z.literal('operation'),
      operation: z.string(),
      kind: z.enum(OperationKind),
      status: z.enum(OperationStatus),
    })
    .describe('An operation has finished without deploying anything.'),
  stamp
    .extend({ type: z.literal('drift'), grain, operation: z.string() })
    .describe('A check has found something new.'),
]);
type Happened = z.infer<typeof happened>;

export const eventSchema = z
  .discriminatedUnion('type', [...happened.options, z.object({ type: z.literal('end') })])
  .meta({ id: 'Event', description: 'The `data` of a server-sent event, whose name is its `type`.' });

export const feedItemSchema = z
  .object({
    id: z.string(),
    sandbox_id: z.string(),
    start_time: time,
    actor: z.string(),
    feed_type: z.enum(['request', 'environment', 'grain', 'run', 'approval', 'operation', 'drift']),
    is_drift_detected: z.boolean().optional(),
    grain_path: z.string().nullable(),
    details: z.string(),
  })
  .meta({ id: 'FeedItem' });

export async function* presentStream(pages: AsyncIterable<EventView[] | 'end'>): AsyncGenerator<string> {
  // Sends the headers at once.
  yield ': connected\n\n';
  for await (const page of pages) {
    if (page === 'end') yield 'event: end\ndata: {"type":"end"}\n\n';
    else yield page.map(presentEvent).map(frame).join('') || ': keep-alive\n\n';
  }
}

export function presentFeedItem(environmentId: string, view: EventView): z.infer<typeof feedItemSchema> {
  const event = presentEvent(view);
  return {
    id: event.id,
    sandbox_id: environmentId,
    start_time: event.time,
    actor: ('actor' in event ? event.actor : undefined) ?? SYSTEM,
    feed_type: event.type,
    is_drift_detected: event.type === 'drift' || undefined,
    grain_path: ('grain' in event ? event.grain : undefined) ?? null,
    details: describe(event),
  };
}

function frame(event: Happened): string {
  return `id: ${event.id}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

function presentEvent(event: EventView): Happened {
  const when = { id: String(event.id), time: event.at.toISOString() };
  switch (event.type) {
    case 'request':
      return { ...when, type: event.type, action: event.action, actor: event.actor, grain: event.path };
    case 'environment':
      return {
        ...when,
        type: event.type,
        status: event.awaiting ? 'Awaiting' : COMPUTED_STATUS[event.status],
      };
    case 'grain':
      return {
        ...when,
        type: event.type,
        grain: event.path,
        status: GRAIN_STATE[event.skipped ? 'skipped' : event.status],
      };
    case 'run': {
      const { type, path, runId, phase, status } = event;
      return { ...when, type, grain: path, run: runId, phase, status };
    }
    case 'approval': {
      const { type, path, approvalId, status, actor } = event;
      return { ...when, type, grain: path, approval: approvalId, status, actor };
    }
    case 'operation':
      return {
        ...when,
        type: event.type,
        operation: event.operationId,
        kind: event.kind,
        status: event.status,
      };
    case 'drift':
      return { ...when, type: event.type, grain: event.path, operation: event.operationId };
  }
}

function describe(event: Happened): string {
  switch (event.type) {
    case 'request':
      return `Requested: ${event.action.replace('_', ' ')}`;
    case 'environment':
      return `Environment: ${event.status}`;
    case 'grain':
      return `Grain ${event.grain}: ${event.status}`;
    case 'run':
      return `Run ${event.run} (${event.phase} ${event.grain}): ${event.status.replace('_', ' ')}`;
    case 'approval':
      return `Approval for ${event.grain || 'the request'}: ${event.status}`;
    case 'operation':
      return `Operation ${event.operation} (${event.kind.replace('_', ' ')}): ${event.status}`;
    case 'drift':
      return `Drift detected in ${event.grain}`;
  }
}
