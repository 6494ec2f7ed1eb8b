import { z } from 'zod';
import { doOnce } from '../../access/once.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { allowTargets, readAllowedTargets } from '../../webhooks/targets.ts';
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
import { done, idempotencyHeaders, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  presentWebhook,
  presentWebhookSettings,
  readWebhook,
  readWebhookPatch,
  shownWebhookSettings,
  webhookBody,
  webhookPatch,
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
        summary: 'Add a webhook',
        tags,
        params: inSpace,
        headers: idempotencyHeaders,
        body: webhookBody,
        response: { 200: z.string().describe("The webhook's id."), ...errorReplies(404, 409, 422) },
      },
    },
    async ({ space, body, headers, caller }, reply) => {
      const { db, keyring } = context;
      const repeatable = {
        key: headers['idempotency-key'],
        actor: caller.email,
        request: ['webhook', space.id, body],
      };
      const id = await db.prisma.$transaction((tx) =>
        doOnce(tx, keyring, repeatable, () => createWebhook(tx, keyring, space, readWebhook(body))),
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
    async ({ space, query, body, headers }) => {
      await replaceWebhook(context, space, query.subscriptionId, readWebhook(body), headers['if-match']);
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
        response: { 200: shownWebhookSettings, ...errorReplies() },
      },
    },
    async () => presentWebhookSettings(await readAllowedTargets(context.db.prisma)),
  );

  api.put(
    '/settings/webhooks',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'setWebhookSettings',
        summary: 'Set which private targets webhooks may reach',
        tags,
        headers: versionHeaders,
        body: webhookSettings,
        response: { 200: shownWebhookSettings, ...errorReplies(412) },
      },
    },
    async ({ body, headers }) => {
      await allowTargets(context.db, body.allowed_targets, headers['if-match']);
      return presentWebhookSettings(body.allowed_targets);
    },
  );
}
