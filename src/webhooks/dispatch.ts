import { randomUUID } from 'node:crypto';
import { sendWrites } from '../environments/lifecycle/held-writes.ts';
import { seal, unseal } from '../environments/model/sealed.ts';
import type { Locked } from '../environments/store/lock.ts';
import { type EnvironmentRow, viewOutputs } from '../environments/views/environment.ts';
import { DUE } from './deliveries.ts';
import { requesterOf, type Snapshot, webhookEventsOf } from './notices.ts';

type Row = Pick<EnvironmentRow, 'automation' | 'status' | 'awaiting' | 'declarations' | 'outputs'>;

/** Queues a transaction's lifecycle events for the space's webhooks, in that transaction. */
export async function queueDeliveries(locked: Locked): Promise<void> {
  const { tx, keyring, space, events, topics } = locked;
  const heard = space.hasWebhooks ? webhookEventsOf(events) : [];
  if (heard.length === 0) return;

  const now = await takeSnapshot(locked);
  const actor = requesterOf(events) ?? now.ownerEmail;
  for (const event of heard) {
    // An environment that needs no agent is already active when its launch commits.
    const environment: Snapshot =
      event === 'EnvironmentLaunched' ? { ...now, status: 'launching', awaiting: false, outputs: [] } : now;
    const notice = seal(keyring, 'notice', { event, actor, space: space.name, environment });
    // The lock passes over a webhook that is being removed, whose foreign key would fail the transaction.
    await tx.$executeRaw`
      INSERT INTO deliveries (webhook_id, event_id, event, environment_id, notice, due_at)
      SELECT id, ${randomUUID()}, ${event}, ${now.id}, ${notice}, greatest(now(), paused_until) FROM webhooks
      WHERE space_id = ${space.id} AND enabled AND ${event} = ANY(events)
      FOR KEY SHARE SKIP LOCKED`;
  }
  topics.push(DUE);
}

async function takeSnapshot(locked: Locked): Promise<Snapshot> {
  const { tx, keyring, environment } = locked;
  const { id, name, blueprintName, ownerEmail } = environment;
  await sendWrites(locked);
  const [row] = await tx.$queryRaw<[Row]>`
    SELECT automation, status::text, awaiting, declarations, outputs FROM environments WHERE id = ${id}`;
  const outputs = viewOutputs(keyring, unseal(keyring, 'declarations', row.declarations).outputs, row);
  return {
    ...{ id, name, blueprintName, ownerEmail, automation: row.automation, status: row.status },
    awaiting: row.awaiting > 0,
    outputs: outputs.map(({ name, value, kind }) => ({ name, value, kind })),
  };
}
