import type { Queries } from '../db/database.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { REPLY_SECONDS } from './post.ts';
import { unsealForWebhook } from './sealed.ts';
import { type Outgoing, send, type SendSettings } from './send.ts';

/** With the pauses below, a little over a day. Counting attempts keeps our own downtime from using it up. */
const MOST_ATTEMPTS = 34;
const FIRST_PAUSE_SECONDS = 5;
const LONGEST_PAUSE_SECONDS = 3600;
const LONGEST_HOLD_SECONDS = 24 * 3600;
const GONE = 410;
const LOST_AFTER_SECONDS = 3 * REPLY_SECONDS;

interface Claimed extends Omit<Outgoing, 'notice' | 'target'> {
  id: bigint;
  attempts: number;
  notice: string;
  target: string;
}

/** Makes one attempt at a webhook's oldest due delivery. False when there is none. */
export async function attemptNext(
  { db: { prisma }, keyring }: DatabaseContext,
  webhookId: string,
  settings: SendSettings,
  stop: AbortSignal,
): Promise<boolean> {
  const claimed = await claim(prisma, webhookId);
  if (!claimed) return false;
  const { id, attempts } = claimed;
  const target = unsealForWebhook(keyring, 'target', claimed.target);
  const notice = unsealForWebhook(keyring, 'notice', claimed.notice);

  const { status, error, retryAfterMs, isFinal } = await send(settings, { ...claimed, target, notice }, stop);
  const pause = error === null || isFinal || notice.event === 'Ping' ? null : pauseAfter(attempts);
  await prisma.$executeRaw`
    UPDATE deliveries SET status = ${status}, error = ${error}, due_at = now() + make_interval(secs => ${pause})
    WHERE id = ${id} AND attempts = ${attempts}`;
  if (status === GONE) await turnOff(prisma, webhookId);
  else if (retryAfterMs !== undefined)
    await holdBack(prisma, webhookId, Math.min(retryAfterMs / 1000, LONGEST_HOLD_SECONDS));
  return true;
}

async function turnOff(queries: Queries, webhookId: string): Promise<void> {
  await queries.$executeRaw`
    WITH webhook AS (UPDATE webhooks SET enabled = false WHERE id = ${webhookId})
    UPDATE deliveries SET due_at = NULL, error = 'The receiver answered 410, so the webhook was turned off.'
    WHERE webhook_id = ${webhookId} AND due_at IS NOT NULL`;
}

async function holdBack(queries: Queries, webhookId: string, seconds: number): Promise<void> {
  await queries.$executeRaw`
    WITH webhook AS (
      UPDATE webhooks SET paused_until = now() + make_interval(secs => ${seconds}) WHERE id = ${webhookId}
      RETURNING paused_until)
    UPDATE deliveries SET due_at = paused_until FROM webhook WHERE webhook_id = ${webhookId} AND due_at < paused_until`;
}

/** Seconds until the next attempt, or null to give up. */
export function pauseAfter(attempts: number): number | null {
  if (attempts >= MOST_ATTEMPTS) return null;
  return Math.min(FIRST_PAUSE_SECONDS * 2 ** (attempts - 1), LONGEST_PAUSE_SECONDS);
}

/** If this server dies in the attempt, the delivery comes due again by itself. */
async function claim(queries: Queries, webhookId: string): Promise<Claimed | undefined> {
  const [claimed] = await queries.$queryRaw<Claimed[]>`
    UPDATE deliveries d
    SET attempts = attempts + 1, attempted_at = now(), due_at = now() + make_interval(secs => ${LOST_AFTER_SECONDS})
    FROM webhooks w, installation i
    WHERE w.id = d.webhook_id AND d.id = (
      SELECT id FROM deliveries WHERE webhook_id = ${webhookId} AND due_at <= now()
      ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING d.id, d.event_id AS "eventId", d.attempts, d.notice, d.recipient, w.type, w.target,
      i.webhook_targets AS allowed`;
  return claimed;
}
