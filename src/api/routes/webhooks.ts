import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { allowTargets, readAllowedTargets } from '../../webhooks/targets.ts';
import {
  createWebhook,
  listWebhooks,
  removeWebhook,
  renewSecret,
  replaceWebhook,
} from '../../webhooks/webhooks.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  presentWebhook,
  readWebhook,
  webhookBody,
  webhookSchema,
  webhookSettings,
} from '../wire/webhooks.ts';

const tags = ['Webhooks'];
const config = { permission: 'space_admin' } as const;
const WEBHOOKS = `${SPACE}/subscriptions`;
const chosen = z.object({ subscriptionId: z.string() });

export function webhookRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'listWebhooks',
        summary: "List a space's webhooks",
        tags,
        params: inSpace,
        response: { 200: z.array(webhookSchema), ...errorReplies(404) },
      },
    },
    async ({ space }) => (await listWebhooks(context, space)).map(presentWebhook),
  );

  api.post(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'createWebhook',
        summary: 'Add a webhook',
        tags,
        params: inSpace,
        body: webhookBody,
        response: { 200: z.string().describe("The webhook's id."), ...errorReplies(404, 422) },
      },
    },
    async ({ space, body }, reply) => {
      const id = await createWebhook(context, space, readWebhook(body));
      // Fastify sends a string as it is.
      return reply.type('application/json').send(JSON.stringify(id));
    },
  );

  api.put(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'replaceWebhook',
        summary: 'Replace all of a webhook but its signing secret',
        tags,
        params: inSpace,
        querystring: chosen,
        body: webhookBody,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ space, query, body }) => {
      await replaceWebhook(context, space, query.subscriptionId, readWebhook(body));
      return {};
    },
  );

  api.delete(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'removeWebhook',
        summary: 'Remove a webhook, with its deliveries',
        tags,
        params: inSpace,
        querystring: chosen,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ space, query }) => {
      await removeWebhook(context, space, query.subscriptionId);
      return {};
    },
  );

  api.post(
    `${WEBHOOKS}/:webhook/secret`,
    {
      config,
      schema: {
        operationId: 'renewWebhookSecret',
        summary: 'Give a webhook a new signing secret, which is shown only now',
        tags,
        params: inSpace.extend({ webhook: z.string() }),
        response: {
          200: z.object({ secret: z.string() }).meta({ id: 'WebhookSecret' }),
          ...errorReplies(404),
        },
      },
    },
    async ({ space, params }) => ({ secret: `whsec_${await renewSecret(context, space, params.webhook)}` }),
  );

  api.get(
    '/settings/webhooks',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'getWebhookSettings',
        summary: 'See which private targets webhooks may reach',
        tags,
        response: { 200: webhookSettings, ...errorReplies() },
      },
    },
    async () => ({ allowed_targets: await readAllowedTargets(context.db.prisma) }),
  );

  api.put(
    '/settings/webhooks',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'setWebhookSettings',
        summary: 'Set which private targets webhooks may reach',
        tags,
        body: webhookSettings,
        response: { 200: webhookSettings, ...errorReplies() },
      },
    },
    async ({ body }) => {
      await allowTargets(context.db.prisma, body.allowed_targets);
      return body;
    },
  );
}
