import type { DatabaseContext } from '../../environments/context.ts';
import type { SendSettings } from '../../webhooks/send.ts';
import { allowTargets, readAllowedTargets } from '../../access/targets.ts';
import { tryTarget } from '../../webhooks/try-target.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { composeMessage } from '../wire/webhook-messages.ts';
import { readTarget, webhookTest } from '../wire/webhook-requests.ts';
import { presentWebhookSettings, shownWebhookSettings, webhookSettings } from '../wire/webhooks.ts';

const tags = ['Webhooks'];

export function webhookTargetRoutes(
  api: Api,
  context: DatabaseContext,
  { publicUrl, mailServer }: Pick<SendSettings, 'mailServer'> & { publicUrl?: string },
): void {
  api.post(
    `${SPACE}/subscriptions/test`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'testWebhook',
        summary: 'Send a test message now, without saving its target',
        tags,
        params: inSpace,
        body: webhookTest,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ space, body, caller: { email: actor } }) => {
      const settings = { compose: composeMessage, portalUrl: publicUrl, mailServer };
      await tryTarget(context.db.prisma, settings, { space, actor }, readTarget(body.target, actor));
      return {};
    },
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
