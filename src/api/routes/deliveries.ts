import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { listDeliveries, ping, redeliver } from '../../webhooks/deliveries.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { count } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { deliveryId, deliverySchema, presentDelivery } from '../wire/webhooks.ts';

const tags = ['Webhooks'];
const config = { permission: 'space_admin' } as const;
const WEBHOOK = `${SPACE}/subscriptions/:webhook`;
const inWebhook = inSpace.extend({ webhook: z.string() });

export function deliveryRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    `${WEBHOOK}/deliveries`,
    {
      config,
      schema: {
        operationId: 'listDeliveries',
        summary: "List a webhook's deliveries, newest first",
        tags,
        params: inWebhook,
        querystring: pagingQuery("the event's type, the environment's id, the recipient or the error").extend(
          {
            status: deliverySchema.shape.status.optional(),
            take: count.max(1000).optional(),
            before: deliveryId.optional().describe("The last item's id, for the next page."),
            count: count.max(1000).default(100).describe('The same as take.'),
          },
        ),
        response: { 200: z.array(deliverySchema), ...errorReplies(404) },
      },
    },
    async ({ space, params, query: { before, count, take = count, ...query } }, reply) => {
      const wanted = { ...query, take, before: before === undefined ? undefined : BigInt(before) };
      return itemsOf(reply, await listDeliveries(context.db.prisma, space, params.webhook, wanted)).map(
        presentDelivery,
      );
    },
  );

  api.post(
    `${WEBHOOK}/ping`,
    {
      config,
      schema: {
        operationId: 'pingWebhook',
        summary: 'Queue a test event, which is tried once',
        tags,
        params: inWebhook,
        response: { 202: deliverySchema, ...errorReplies(404) },
      },
    },
    async ({ space, params, caller }, reply) =>
      reply.status(202).send(presentDelivery(await ping(context, space, params.webhook, caller.email))),
  );

  api.post(
    `${WEBHOOK}/deliveries/:delivery/redeliver`,
    {
      config,
      schema: {
        operationId: 'redeliver',
        summary: "Queue a delivery's event again",
        tags,
        params: inWebhook.extend({ delivery: deliveryId }),
        response: { 202: deliverySchema, ...errorReplies(404) },
      },
    },
    async ({ space, params: { webhook, delivery } }, reply) =>
      reply.status(202).send(presentDelivery(await redeliver(context, space, webhook, BigInt(delivery)))),
  );
}
