import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { followEvents, listEvents } from '../../environments/views/events.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { type Waits, whileAllowed } from '../waits.ts';
import { eventId, eventSchema, feedItemSchema, presentFeedItem, presentStream } from '../wire/events.ts';
import { count } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];
const LONGEST_FEED = 1000;
const after = eventId.optional().describe('The id of the last event that was read.');

export function eventRoutes(api: Api, context: DatabaseContext, waits: Waits): void {
  function sendEvents(reply: FastifyReply, environmentId: string, lastId: string): FastifyReply {
    const events = followEvents(context, environmentId, BigInt(lastId), waits(reply));
    const frames = presentStream(whileAllowed(reply.request, events));
    return reply
      .type('text/event-stream; charset=utf-8')
      .headers({ 'cache-control': 'no-store', 'x-accel-buffering': 'no' })
      .send(Readable.from(frames, { objectMode: false }));
  }

  api.get(
    `${ENVIRONMENT}/events`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'followEvents',
        summary: "Follow an environment's events, from its launch on",
        description: 'Any server resumes with no gap or repeat. The last event is `end`.',
        tags,
        params: inEnvironment,
        querystring: z.object({ after }),
        headers: z.looseObject({
          'last-event-id': eventId
            .or(z.literal(''))
            .optional()
            .describe('The same as `after`, which it outranks.'),
        }),
        response: {
          200: {
            description: 'Server-sent events.',
            content: { 'text/event-stream': { schema: eventSchema } },
          },
          ...errorReplies(404),
        },
      },
    },
    async ({ params, query, headers }, reply) => {
      return sendEvents(reply, params.id, [headers['last-event-id'], query.after].find(Boolean) ?? '0');
    },
  );

  api.get(
    '/settings/environmentfeed',
    {
      config: {
        permission: 'viewer',
        environmentOf: ({ query }) => String((query as { sandbox_id?: string }).sandbox_id),
      },
      schema: {
        operationId: 'getEnvironmentFeed',
        summary: 'List what has happened in an environment, oldest first',
        tags,
        querystring: z.object({
          sandbox_id: z.string().describe("The environment's id."),
          after,
          count: count.optional().describe(`How many to give, ${String(LONGEST_FEED)} at most.`),
        }),
        response: { 200: z.array(feedItemSchema), ...errorReplies(404) },
      },
    },
    async ({ query }) => {
      const wanted = Math.min(query.count ?? LONGEST_FEED, LONGEST_FEED);
      const events = await listEvents(context, query.sandbox_id, BigInt(query.after ?? 0), wanted);
      return events.map((event) => presentFeedItem(query.sandbox_id, event));
    },
  );
}
