import { randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import type { Queries } from '../db/database.ts';
import { unseal } from '../environments/model/sealed.ts';
import type { PendingEvent } from '../environments/store/outbox.ts';
import { viewOutputs } from '../environments/views/environment.ts';
import {
  type Notice,
  type Snapshot,
  type WebhookEvent,
  webhookEventOf,
  webhookEventOfRun,
} from './notices.ts';
import { sealForWebhook } from './sealed.ts';

/** Turns one of the outbox's events into deliveries. */
export async function queueDeliveries(tx: Queries, keyring: Keyring, row: PendingEvent): Promise<void> {
  const { environmentId, spaceId, at } = row;
  const event = row.isRun ? webhookEventOfRun(row.event) : webhookEventOf(row.event);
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
  const { environmentId: id, name, blueprintName, ownerEmail, automation, space, isRun, event: cause } = row;
  const { requester = ownerEmail, status, awaiting } = row.context;
  const outputs = viewOutputs(keyring, unseal(keyring, 'declarations', row.declarations).outputs, row);
  // An environment that needs no agent is already active when its launch commits.
  const state: Pick<Snapshot, 'status' | 'awaiting' | 'outputs'> =
    event === 'EnvironmentLaunched' || event === 'WorkflowStarted'
      ? { status: 'launching', awaiting: false, outputs: [] }
      : { status, awaiting, outputs: outputs.map(({ name, value, kind }) => ({ name, value, kind })) };
  return {
    drift:
      cause.type === 'drift'
        ? { grainPath: cause.path, at: row.at.toISOString(), collaborators: row.collaborators }
        : undefined,
    event,
    space,
    actor: requester,
    environment: { id, name, blueprintName, ownerEmail, automation, isRun, ...state },
  };
}
