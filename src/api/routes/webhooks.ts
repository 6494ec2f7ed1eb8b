import { z } from 'zod';
import { doOnce } from '../../access/once.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { requireMailServerFor, type SendSettings } from '../../webhooks/send.ts';
import {
  createWebhook,
  editWebhook,
  listWebhooks,
  removeWebhook,
  renewSecret,
  replaceWebhook,
} from '../../webhooks/webhooks.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done, flag, idempotencyHeaders, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { readWebhook, readWebhookPatch, webhookBody, webhookPatch } from '../wire/webhook-requests.ts';
import { presentWebhook, webhookSchema } from '../wire/webhooks.ts';

const tags = ['Webhooks'];
const config = { permission: 'space_admin' } as const;
const WEBHOOKS = `${SPACE}/subscriptions`;
const chosen = z.object({ subscriptionId: z.string() });

export function webhookRoutes(
  api: Api,
  context: DatabaseContext,
  { mailServer }: Pick<SendSettings, 'mailServer'>,
): void {
  api.get(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'listWebhooks',
        summary: "List a space's webhooks and notifications",
        tags,
        params: inSpace,
        querystring: pagingQuery('the name, the description or the URL'),
        response: { 200: z.array(webhookSchema), ...errorReplies(404) },
      },
    },
    async ({ space, query }, reply) =>
      itemsOf(reply, await listWebhooks(context, space, query)).map(presentWebhook),
  );

  api.post(
    WEBHOOKS,
    {
      config,
      schema: {
        operationId: 'createWebhook',
        summary: 'Add a webhook, or a notification to Slack, Teams or email',
        tags,
        params: inSpace,
        headers: idempotencyHeaders,
        body: webhookBody,
        response: { 200: z.string().describe("The webhook's id."), ...errorReplies(404, 409, 422) },
      },
    },
    async ({ space, body, headers, caller }, reply) => {
      const { db, keyring } = context;
      const fields = readWebhook(body, caller.email);
      requireMailServerFor(fields.type, mailServer);
      const repeatable = {
        key: headers['idempotency-key'],
        actor: caller.email,
        request: ['webhook', space.id, body],
      };
      const id = await db.prisma.$transaction((tx) =>
        doOnce(tx, keyring, repeatable, () => createWebhook(tx, keyring, space, fields)),
      );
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
        headers: versionHeaders,
        body: webhookBody,
        response: { 200: done, ...errorReplies(404, 412, 422) },
      },
    },
    async ({ space, query, body, headers, caller }) => {
      await replaceWebhook(
        context,
        space,
        query.subscriptionId,
        readWebhook(body, caller.email),
        headers['if-match'],
      );
      return {};
    },
  );

  api.patch(
    `${WEBHOOKS}/:webhook`,
    {
      config: { ...config, isStrict: true },
      schema: {
        operationId: 'patchWebhook',
        summary: 'Change parts of a webhook, and keep the rest',
        tags,
        params: inSpace.extend({ webhook: z.string() }),
        headers: versionHeaders,
        body: webhookPatch,
        response: { 200: done, ...errorReplies(404, 412, 422) },
      },
    },
    async ({ space, params, body, headers }) => {
      await editWebhook(context, space, params.webhook, readWebhookPatch(body), headers['if-match']);
      return {};
    },
  );

  api.patch(
    `${WEBHOOKS}/setEnabled`,
    {
      config,
      schema: {
        operationId: 'enableWebhook',
        summary: 'Turn a webhook on or off',
        tags,
        params: inSpace,
        querystring: chosen.extend({ newValue: flag }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ space, query }) => {
      await editWebhook(context, space, query.subscriptionId, { enabled: query.newValue });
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
}
