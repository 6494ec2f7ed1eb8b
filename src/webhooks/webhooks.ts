import { randomBytes, randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import type { Space, Webhook } from '../db/generated/client.ts';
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

export type WebhookView = Omit<Webhook, 'target'> & { url: string; hasToken: boolean };

export async function createWebhook(
  { db: { prisma }, keyring }: DatabaseContext,
  space: Space,
  { url, token, ...fields }: WebhookFields,
): Promise<string> {
  requireReachable(new URL(url), await readAllowedTargets(prisma));
  const target = sealForWebhook(keyring, 'target', { url, token, secret: newSecret() });
  const { id } = await prisma.webhook.create({
    data: { ...fields, id: randomUUID(), spaceId: space.id, target },
  });
  return id;
}

export async function listWebhooks({ db, keyring }: DatabaseContext, space: Space): Promise<WebhookView[]> {
  const rows = await db.prisma.webhook.findMany({
    where: { spaceId: space.id },
    orderBy: { createdAt: 'asc' },
  });
  return rows.map((row) => viewWebhook(keyring, row));
}

/** Only the signing secret stays: a token that was kept could be read by pointing the URL elsewhere. */
export async function replaceWebhook(
  context: DatabaseContext,
  space: Space,
  id: string,
  { url, token, name, description, events }: WebhookFields,
): Promise<void> {
  requireReachable(new URL(url), await readAllowedTargets(context.db.prisma));
  await editWebhook(
    context,
    space,
    id,
    { url, token },
    { name, description: description ?? null, events, enabled: true, pausedUntil: null },
  );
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

async function editWebhook(
  { db, keyring }: DatabaseContext,
  space: Space,
  id: string,
  changes: Partial<Target>,
  fields?: Pick<Webhook, 'name' | 'description' | 'events' | 'enabled' | 'pausedUntil'>,
): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    const [row] = await tx.$queryRaw<{ target: string }[]>`
      SELECT target FROM webhooks WHERE id = ${id} AND space_id = ${space.id} FOR NO KEY UPDATE`;
    if (!row) throw webhookNotFound(space);
    const target = sealForWebhook(keyring, 'target', {
      ...unsealForWebhook(keyring, 'target', row.target),
      ...changes,
    });
    await tx.webhook.update({ where: { id }, data: { ...fields, target } });
  });
}

function viewWebhook(keyring: Keyring, { target, ...row }: Webhook): WebhookView {
  const { url, token } = unsealForWebhook(keyring, 'target', target);
  return { ...row, url, hasToken: token !== undefined };
}

function newSecret(): string {
  return randomBytes(32).toString('base64');
}
