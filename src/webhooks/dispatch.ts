import { randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import type { Queries } from '../db/database.ts';
import type { Environment } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { EventContext, NewEvent } from '../environments/model/events.ts';
import { unseal } from '../environments/model/sealed.ts';
import { viewOutputs } from '../environments/views/environment.ts';
import { type Notice, type Snapshot, type WebhookEvent, webhookEventOf } from './notices.ts';
import { sealForWebhook } from './sealed.ts';

const EVENTS_A_PASS = 50;

interface PendingEvent extends Pick<
  Environment,
  'name' | 'blueprintName' | 'ownerEmail' | 'automation' | 'spaceId' | 'outputs' | 'collaborators'
> {
  id: bigint;
  environmentId: string;
  at: Date;
  data: string;
  context: string;
  space: string;
  declarations: string;
}

/** Turns the outbox's pending events into deliveries, each once. Servers take turns, which keeps the events in order. */
export async function dispatchEvents({ db, keyring }: DatabaseContext): Promise<void> {
  while ((await db.prisma.event.count({ where: { pending: true }, take: 1 })) > 0) {
    await db.prisma.$transaction(async (tx) => {
      for (const event of await lockPending(tx)) await dispatch(tx, keyring, event);
    });
  }
}

function lockPending(tx: Queries): Promise<PendingEvent[]> {
  return tx.$queryRaw`
    SELECT v.id, v.environment_id AS "environmentId", at, data, context, v.outputs, declarations, automation, e.name, collaborators,
      blueprint_name AS "blueprintName", owner_email AS "ownerEmail", space_id AS "spaceId", s.name AS space
    FROM events v JOIN environments e ON e.id = v.environment_id JOIN spaces s ON s.id = space_id
    JOIN revisions r ON r.environment_id = e.id AND number = (context::json ->> 'revision')::int
    WHERE pending ORDER BY v.id LIMIT ${EVENTS_A_PASS} FOR NO KEY UPDATE OF v`;
}

async function dispatch(tx: Queries, keyring: Keyring, row: PendingEvent): Promise<void> {
  const { id, environmentId, spaceId, at } = row;
  await tx.event.updateMany({
    where: { environmentId, id },
    data: { pending: false, context: null, outputs: null },
  });
  const event = webhookEventOf(JSON.parse(row.data) as NewEvent);
  if (!event) return;
  const notice = sealForWebhook(keyring, 'notice', noticeOf(keyring, event, row));
  // The lock passes over a webhook that is being removed, whose foreign key would fail the transaction.
  await tx.$executeRaw`
    INSERT INTO deliveries (webhook_id, event_id, event, environment_id, notice, created_at, due_at)
    SELECT id, ${randomUUID()}, ${event}, ${environmentId}, ${notice}, ${at}, greatest(now(), paused_until) FROM webhooks
    WHERE space_id = ${spaceId} AND enabled AND ${event} = ANY(events) AND created_at <= ${at}
    FOR KEY SHARE SKIP LOCKED`;
}

function noticeOf(keyring: Keyring, event: WebhookEvent, row: PendingEvent): Notice {
  const { environmentId: id, name, blueprintName, ownerEmail, automation, space } = row;
  const { requester = ownerEmail, status, awaiting } = JSON.parse(row.context) as EventContext;
  const outputs = viewOutputs(keyring, unseal(keyring, 'declarations', row.declarations).outputs, row);
  // An environment that needs no agent is already active when its launch commits.
  const state: Pick<Snapshot, 'status' | 'awaiting' | 'outputs'> =
    event === 'EnvironmentLaunched'
      ? { status: 'launching', awaiting: false, outputs: [] }
      : { status, awaiting, outputs: outputs.map(({ name, value, kind }) => ({ name, value, kind })) };
  const cause = JSON.parse(row.data) as NewEvent;
  return {
    drift:
      cause.type === 'drift'
        ? { grainPath: cause.path, at: row.at.toISOString(), collaborators: row.collaborators }
        : undefined,
    event,
    space,
    actor: requester,
    environment: { id, name, blueprintName, ownerEmail, automation, ...state },
  };
}
