import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import type { EventContext, NewEvent } from '../model/events.ts';

const EVENTS_A_PASS = 50;

/** An event with its environment. `outputs` and `declarations` are sealed, and are those of the event's time. */
export interface PendingEvent extends Pick<
  Environment,
  'name' | 'blueprintName' | 'ownerEmail' | 'automation' | 'spaceId' | 'outputs' | 'collaborators' | 'labels'
> {
  id: bigint;
  environmentId: string;
  at: Date;
  event: NewEvent;
  context: EventContext;
  space: string;
  declarations: string;
  /** The environment is a workflow's run. */
  isRun: boolean;
}

/** What it stores commits together with the event's being done, so it hears of each event once. */
export type Listener = (tx: Queries, keyring: Keyring, pending: PendingEvent) => Promise<void>;

/** Passes the outbox's pending events to the listeners. Servers take turns, which keeps the events in order. */
export async function dispatchEvents({ db, keyring }: DatabaseContext, listeners: Listener[]): Promise<void> {
  while ((await db.prisma.event.count({ where: { pending: true }, take: 1 })) > 0) {
    await db.prisma.$transaction(async (tx) => {
      for (const pending of await lockPending(tx)) {
        await tx.event.updateMany({
          where: { environmentId: pending.environmentId, id: pending.id },
          data: { pending: false, context: null, outputs: null },
        });
        for (const listener of listeners) await listener(tx, keyring, pending);
      }
    });
  }
}

function lockPending(tx: Queries): Promise<PendingEvent[]> {
  return tx.$queryRaw`
    SELECT v.id, v.environment_id AS "environmentId", at, data::json AS event, context::json, v.outputs, declarations, automation,
      e.name, collaborators, labels, blueprint_name AS "blueprintName", owner_email AS "ownerEmail", space_id AS "spaceId",
      s.name AS space, is_workflow AS "isRun"
    FROM events v JOIN environments e ON e.id = v.environment_id JOIN spaces s ON s.id = space_id
    JOIN revisions r ON r.environment_id = e.id AND number = (context::json ->> 'revision')::int
    WHERE pending ORDER BY v.id LIMIT ${EVENTS_A_PASS} FOR NO KEY UPDATE OF v`;
}
