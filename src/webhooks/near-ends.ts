import type { Queries } from '../db/database.ts';
import { DELIVERIES_DUE, notify } from '../db/notifications.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { SYSTEM } from '../environments/model/events.ts';
import { SCHEDULABLE } from '../environments/status.ts';
import type { Snapshot } from './notices.ts';
import { queueNotice, type Subscriber } from './queue.ts';

const EVENT = 'EnvironmentEndingSoon';
const REMINDERS_A_PASS = 50;

interface Reminder {
  subscriber: Subscriber;
  environment: Omit<Snapshot, 'outputs'>;
  space: string;
  endsAt: Date;
}

/** Tells each webhook once of each end that has come within its threshold. An end that is moved counts as a new one. */
export async function announceNearEnds({ db, keyring }: DatabaseContext): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    const reminders = await claimReminders(tx);
    for (const { subscriber, environment, space, endsAt } of reminders) {
      await queueNotice(tx, keyring, [subscriber], {
        notice: {
          ...{ event: EVENT, actor: SYSTEM, space, endsAt: endsAt.toISOString() },
          environment: { ...environment, outputs: [] },
        },
        involved: { environmentId: environment.id },
        at: new Date(),
      });
    }
    if (reminders.length > 0) await notify(tx, DELIVERIES_DUE);
  });
}

/** Of two servers that find the same reminder, only one gets its row back. */
function claimReminders(tx: Queries): Promise<Reminder[]> {
  return tx.$queryRaw`
    WITH near AS (
      SELECT w.id AS webhook_id, e.id AS environment_id, e.scheduled_end_at
      FROM webhooks w JOIN environments e ON e.space_id = w.space_id
      WHERE w.enabled AND ${EVENT} = ANY(w.events) AND e.status = ANY (${SCHEDULABLE}::environment_status[])
        AND e.scheduled_end_at > now() AND e.scheduled_end_at <= now() + make_interval(mins => w.end_threshold)
        AND NOT e.end_held AND NOT e.is_protected AND NOT e.is_workflow
        AND NOT EXISTS (
          SELECT FROM end_reminders WHERE webhook_id = w.id AND environment_id = e.id AND end_at = e.scheduled_end_at)
      ORDER BY w.id, e.id LIMIT ${REMINDERS_A_PASS} FOR KEY SHARE OF w, e SKIP LOCKED),
    claimed AS (
      INSERT INTO end_reminders (webhook_id, environment_id, end_at) SELECT * FROM near
      ON CONFLICT (webhook_id, environment_id) DO UPDATE SET end_at = excluded.end_at
      WHERE end_reminders.end_at <> excluded.end_at RETURNING *)
    SELECT s.name AS space, end_at AS "endsAt",
      json_build_object('id', w.id, 'spaceId', s.id, 'type', w.type, 'addresses', w.addresses, 'userIds', w.user_ids,
        'notifiesInvolved', w.notifies_involved) AS subscriber,
      json_build_object('id', e.id, 'name', e.name, 'blueprintName', e.blueprint_name, 'ownerEmail', e.owner_email,
        'automation', e.automation, 'status', e.status, 'awaiting', e.awaiting > 0) AS environment
    FROM claimed JOIN webhooks w ON w.id = webhook_id JOIN environments e ON e.id = environment_id
    JOIN spaces s ON s.id = e.space_id`;
}
