import type { Keyring } from '../../access/keyring.ts';
import { KNOWN_AGENTS, type KnownAgent } from '../../agents/routing.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { Queries } from '../../db/database.ts';
import type { RawQueries } from '../../db/direct.ts';
import type { Binding, Environment, Prisma, Space } from '../../db/generated/client.ts';
import type { Topic } from '../../db/notifications.ts';
import type { DatabaseContext } from '../context.ts';
import type { Offer } from '../lifecycle/hand-over.ts';
import { publish } from '../lifecycle/publish.ts';
import type { NewEvent } from '../model/events.ts';

/**
 * An environment whose row this transaction has locked. Every change to its grains, runs and approvals is made under
 * one. Whoever opens or closes approvals counts them in `awaiting`, which `advance` then stores.
 * All in this folder is SQL, so that closing a run can do without Prisma: see `Direct`.
 */
export interface Locked<Tx extends RawQueries = RawQueries> {
  tx: Tx;
  keyring: Keyring;
  environment: Pick<
    Environment,
    | 'id'
    | 'name'
    | 'status'
    | 'busy'
    | 'failed'
    | 'awaiting'
    | 'revision'
    | 'blueprintName'
    | 'ownerEmail'
    | 'inputs'
    | 'secrets'
    | 'runsHeld'
    | 'launchedByMember'
  > & {
    /** The parameters that it is bound to and that have been removed. */
    removedParameters: Pick<Binding, 'name' | 'level'>[];
  };
  space: Pick<Space, 'id' | 'name' | 'fallbackAgent'> & { hasWebhooks: boolean; agents: KnownAgent[] };
  /** Stored, and sent, with the transaction. */
  events: NewEvent[];
  topics: Topic[];
  /** Held back to go in one statement: see `sendWrites`. No two may change the same row. */
  writes: Prisma.Sql[];
  work: WorkBudget;
  offer?: Offer;
}

export function withEnvironment<T>(
  { db, keyring }: DatabaseContext,
  id: string,
  change: (locked: Locked<Queries>) => Promise<T>,
): Promise<T> {
  return db.prisma.$transaction((tx) => changeEnvironment(tx, keyring, id, change));
}

export async function changeEnvironment<Tx extends RawQueries, T>(
  tx: Tx,
  keyring: Keyring,
  id: string,
  change: (locked: Locked<Tx>) => Promise<T>,
): Promise<T> {
  const [row] = await tx.$queryRaw<(Locked['environment'] & Pick<Locked, 'space'>)[]>`
    SELECT e.id, e.name, e.status::text, e.busy, e.failed, e.awaiting, e.revision, e.inputs, e.secrets,
           e.blueprint_name AS "blueprintName", e.owner_email AS "ownerEmail", e.runs_held AS "runsHeld",
           e.launched_by_member AS "launchedByMember",
           to_json(ARRAY(SELECT json_build_object('name', name, 'level', level) FROM bindings b
             WHERE environment_id = e.id AND type = 'parameter'
               AND NOT EXISTS (SELECT FROM parameters WHERE level = b.level AND key = b.name))) AS "removedParameters",
           json_build_object('id', s.id, 'name', s.name, 'fallbackAgent', s.fallback_agent,
             'hasWebhooks', EXISTS (SELECT FROM webhooks WHERE space_id = s.id), 'agents', ${KNOWN_AGENTS}) AS space
    FROM environments e JOIN spaces s ON s.id = e.space_id
    WHERE e.id = ${id}
    FOR NO KEY UPDATE OF e`;
  if (!row) throw new Error(`The environment ${id} is gone.`);
  const { space, ...environment } = row;
  const locked: Locked<Tx> = {
    tx,
    keyring,
    environment,
    space,
    events: [],
    topics: [],
    writes: [],
    work: new WorkBudget(),
  };
  const result = await change(locked);
  await publish(locked);
  return result;
}
