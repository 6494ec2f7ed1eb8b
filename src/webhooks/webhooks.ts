import { randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import { requireVersion, versionOf } from '../access/versions.ts';
import type { Queries } from '../db/database.ts';
import type { Space, Webhook } from '../db/generated/client.ts';
import { type Paged, type Paging, slicePage } from '../db/paging.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { Refusal } from '../problem.ts';
import type { WebhookEvent } from './notices.ts';
import { listRecipients, resolveRecipients } from './recipients.ts';
import { newSecret, sealForWebhook, type Target, unsealForWebhook } from './sealed.ts';
import type { TargetType } from './send.ts';
import { checkTarget, type TargetFields } from './target-fields.ts';
import { readAllowedTargets, requireReachable } from '../access/targets.ts';

export interface WebhookFields extends TargetFields {
  name: string;
  description?: string;
  events: WebhookEvent[];
  endThreshold: number;
}

export type WebhookView = Omit<Webhook, 'target'> &
  Omit<TargetFields, 'token'> & { hasToken: boolean; faults: number; version: string };

/** Null removes the description or the token. */
export type WebhookChanges = Partial<
  Omit<WebhookFields, 'description' | 'token'> &
    Pick<Webhook, 'description' | 'enabled'> & { token: string | null }
>;

export async function createWebhook(
  queries: Queries,
  keyring: Keyring,
  space: Space,
  given: WebhookFields,
): Promise<string> {
  const { url, token, recipients, ...fields } = given;
  checkTarget(given);
  if (url !== undefined) requireReachable(new URL(url), await readAllowedTargets(queries));
  const target = sealForWebhook(keyring, 'target', { url, token, secret: newSecret() });
  const mailing = await resolveRecipients(queries, space.id, recipients);
  const { id } = await queries.webhook.create({
    data: { ...fields, ...mailing, id: randomUUID(), spaceId: space.id, target },
  });
  return id;
}

export async function listWebhooks(
  context: DatabaseContext,
  space: Space,
  paging: Paging,
): Promise<Paged<WebhookView>> {
  const rows = await context.db.prisma.webhook.findMany({
    where: { spaceId: space.id },
    orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
  });
  // The URL is sealed, so SQL cannot search it.
  const all = await Promise.all(rows.map((row) => viewWebhook(context, row)));
  return slicePage(all, paging, ({ name, description, url, recipients }) => [
    name,
    description,
    url ?? null,
    ...recipients,
  ]);
}

/** Only the signing secret stays. */
export function replaceWebhook(
  context: DatabaseContext,
  space: Space,
  id: string,
  { token, description, ...fields }: WebhookFields,
  version?: string,
): Promise<void> {
  const changes = { ...fields, token: token ?? null, description: description ?? null, enabled: true };
  return editWebhook(context, space, id, changes, version);
}

export async function renewSecret(context: DatabaseContext, space: Space, id: string): Promise<string> {
  const secret = newSecret();
  await editWebhook(context, space, id, { secret });
  return secret;
}

export async function removeWebhook({ db }: DatabaseContext, space: Space, id: string): Promise<void> {
  const { count } = await db.prisma.webhook.deleteMany({ where: { id, spaceId: space.id } });
  if (count === 0) throw webhookNotFound(space);
}

export function webhookNotFound(space: Space): Refusal {
  return new Refusal('not_found', {
    code: 'webhook_not_found',
    message: `The space "${space.name}" has no webhook with that id.`,
    hint: 'Use an id from the list of subscriptions, not a name.',
  });
}

/** Changes what is given, and keeps the rest. */
export async function editWebhook(
  { db, keyring }: DatabaseContext,
  space: Space,
  id: string,
  { type, url, token, secret, recipients, ...fields }: WebhookChanges & { secret?: string },
  version?: string,
): Promise<void> {
  if (url !== undefined) requireReachable(new URL(url), await readAllowedTargets(db.prisma));
  await db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM webhooks WHERE id = ${id} AND space_id = ${space.id} FOR NO KEY UPDATE`;
    const row = await tx.webhook.findUnique({ where: { id, spaceId: space.id } });
    if (!row) throw webhookNotFound(space);
    requireVersion(`The webhook "${row.name}"`, versionOfWebhook(row), version);
    const before = unsealForWebhook(keyring, 'target', row.target);
    requireSameType(row.type, type);
    if (url !== undefined && token === undefined) requireSameReceiver(before, url);
    const after = {
      url: url ?? before.url,
      token: token === undefined ? before.token : (token ?? undefined),
    };
    checkTarget({
      ...after,
      type: row.type as TargetType,
      recipients,
      notifiesInvolved: fields.notifiesInvolved ?? row.notifiesInvolved,
    });
    const target = sealForWebhook(keyring, 'target', { ...after, secret: secret ?? before.secret });
    const mailing = recipients && (await resolveRecipients(tx, space.id, recipients));
    const pausedUntil = fields.enabled || url !== undefined ? null : undefined;
    await tx.webhook.update({ where: { id }, data: { ...fields, ...mailing, target, pausedUntil } });
  });
}

/** A token that was kept could be read by pointing the URL elsewhere, and one host may serve many receivers. */
function requireSameReceiver(before: Target, url: string): void {
  if (before.token === undefined || url === before.url) return;
  throw new Refusal('invalid', {
    code: 'token_required',
    path: 'target.token',
    message: "The webhook's token is not sent to a new URL unless it is given again.",
    hint: 'Give the token, or remove it.',
  });
}

function requireSameType(before: string, type: TargetType | undefined): void {
  if (type === undefined || type === before) return;
  throw new Refusal('invalid', {
    code: 'target_type_fixed',
    path: 'target.type',
    message: `This target's type is ${before}, and cannot become ${type}.`,
    hint: 'Give the same type, or add another subscription.',
  });
}

async function viewWebhook(
  { db: { prisma }, keyring }: DatabaseContext,
  webhook: Webhook,
): Promise<WebhookView> {
  const { target, ...row } = webhook;
  const { url, token } = unsealForWebhook(keyring, 'target', target);
  return {
    ...{
      ...row,
      type: row.type as TargetType,
      hasToken: token !== undefined,
      version: versionOfWebhook(webhook),
    },
    // Whoever has the URL of a chat's webhook can post to its channel.
    url: url === undefined || row.type === 'GenericWebhook' ? url : new URL(url).origin,
    recipients: await listRecipients(prisma, row),
    faults: await prisma.delivery.count({ where: { webhookId: row.id, error: { not: null } } }),
  };
}

function versionOfWebhook(webhook: Webhook): string {
  const { name, description, events, target, enabled, endThreshold, addresses, userIds, notifiesInvolved } =
    webhook;
  return versionOf(
    name,
    description,
    events,
    target,
    enabled,
    endThreshold,
    addresses,
    userIds,
    notifiesInvolved,
  );
}
