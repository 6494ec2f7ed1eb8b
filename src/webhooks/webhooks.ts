import { randomBytes, randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import { requireVersion, versionOf } from '../access/versions.ts';
import type { Queries } from '../db/database.ts';
import type { Space, Webhook } from '../db/generated/client.ts';
import { type Paged, type Paging, slicePage } from '../db/paging.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { Refusal } from '../problem.ts';
import type { WebhookEvent } from './notices.ts';
import { sealForWebhook, type Target, unsealForWebhook } from './sealed.ts';
import { readAllowedTargets, requireReachable } from './targets.ts';

export interface WebhookFields extends Omit<Target, 'secret'> {
  name: string;
  description?: string;
  events: WebhookEvent[];
}

export type WebhookView = Omit<Webhook, 'target'> & { url: string; hasToken: boolean; version: string };

/** Null removes the description or the token. */
export type WebhookChanges = Partial<Pick<Webhook, 'name' | 'description' | 'events' | 'enabled'>> & {
  url?: string;
  token?: string | null;
};

export async function createWebhook(
  queries: Queries,
  keyring: Keyring,
  space: Space,
  { url, token, ...fields }: WebhookFields,
): Promise<string> {
  requireReachable(new URL(url), await readAllowedTargets(queries));
  const target = sealForWebhook(keyring, 'target', { url, token, secret: newSecret() });
  const { id } = await queries.webhook.create({
    data: { ...fields, id: randomUUID(), spaceId: space.id, target },
  });
  return id;
}

export async function listWebhooks(
  { db, keyring }: DatabaseContext,
  space: Space,
  paging: Paging,
): Promise<Paged<WebhookView>> {
  const rows = await db.prisma.webhook.findMany({
    where: { spaceId: space.id },
    orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
  });
  // The URL is sealed, so SQL cannot search it.
  const all = rows.map((row) => viewWebhook(keyring, row));
  return slicePage(all, paging, ({ name, description, url }) => [name, description, url]);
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
  { url, token, secret, ...fields }: WebhookChanges & { secret?: string },
  version?: string,
): Promise<void> {
  if (url !== undefined) requireReachable(new URL(url), await readAllowedTargets(db.prisma));
  await db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM webhooks WHERE id = ${id} AND space_id = ${space.id} FOR NO KEY UPDATE`;
    const row = await tx.webhook.findUnique({ where: { id, spaceId: space.id } });
    if (!row) throw webhookNotFound(space);
    requireVersion(`The webhook "${row.name}"`, versionOfWebhook(row), version);
    const before = unsealForWebhook(keyring, 'target', row.target);
    if (url !== undefined && token === undefined) requireSameReceiver(before, url);
    const target = sealForWebhook(keyring, 'target', {
      url: url ?? before.url,
      token: token === undefined ? before.token : (token ?? undefined),
      secret: secret ?? before.secret,
    });
    const pausedUntil = fields.enabled || url !== undefined ? null : undefined;
    await tx.webhook.update({ where: { id }, data: { ...fields, target, pausedUntil } });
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

function viewWebhook(keyring: Keyring, webhook: Webhook): WebhookView {
  const { target, ...row } = webhook;
  const { url, token } = unsealForWebhook(keyring, 'target', target);
  return { ...row, url, hasToken: token !== undefined, version: versionOfWebhook(webhook) };
}

function versionOfWebhook({ name, description, events, target, enabled }: Webhook): string {
  return versionOf(name, description, events, target, enabled);
}

function newSecret(): string {
  return randomBytes(32).toString('base64');
}
