import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment, Space } from '../../db/generated/client.ts';
import type { Topic } from '../../db/notifications.ts';
import type { Happening } from '../happening.ts';
import type { Store } from '../yard.ts';
import { publish } from './publish.ts';

/**
 * An environment whose row this transaction has locked. Every change to its grains, runs and approvals is made under
 * one. Whoever opens or closes approvals counts them in `awaiting`, which `advance` then stores.
 */
export interface Locked {
  tx: Queries;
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
  >;
  space: Pick<Space, 'id' | 'name' | 'fallbackAgent'> & { hasWebhooks: boolean };
  /** Stored, and sent, with the transaction. */
  events: Happening[];
  topics: Topic[];
}

export function withEnvironment<T>(
  { db, keyring }: Store,
  id: string,
  change: (locked: Locked) => Promise<T>,
): Promise<T> {
  return db.prisma.$transaction((tx) => changeEnvironment(tx, keyring, id, change));
}

export async function changeEnvironment<T>(
  tx: Queries,
  keyring: Keyring,
  id: string,
  change: (locked: Locked) => Promise<T>,
): Promise<T> {
  const [row] = await tx.$queryRaw<(Locked['environment'] & Pick<Locked, 'space'>)[]>`
    SELECT e.id, e.name, e.status::text, e.busy, e.failed, e.awaiting, e.revision, e.inputs,
           e.blueprint_name AS "blueprintName", e.owner_email AS "ownerEmail",
           json_build_object('id', s.id, 'name', s.name, 'fallbackAgent', s.fallback_agent,
             'hasWebhooks', EXISTS (SELECT FROM webhooks WHERE space_id = s.id)) AS space
    FROM environments e JOIN spaces s ON s.id = e.space_id
    WHERE e.id = ${id}
    FOR NO KEY UPDATE OF e`;
  if (!row) throw new Error(`The environment ${id} is gone.`);
  const { space, ...environment } = row;
  const locked: Locked = { tx, keyring, environment, space, events: [], topics: [] };
  const result = await change(locked);
  await publish(locked);
  return result;
}
