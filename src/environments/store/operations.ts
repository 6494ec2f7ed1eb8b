import type { Queries } from '../../db/database.ts';
import {
  type Operation,
  type OperationKind,
  type OperationStatus,
  Prisma,
} from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Actor } from '../model/events.ts';
import { newId } from '../model/graph.ts';
import { SCHEDULABLE } from '../status.ts';
import { disconnect, USER_COUNT } from './connections.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';

export const QUEUE_TASK = 'start_operation';

export interface NewOperation extends Partial<
  Pick<Operation, 'comment' | 'request' | 'idempotencyKey' | 'requestDigest'>
> {
  kind: OperationKind;
  actor: Actor;
  options?: JsonObject;
}

/** Stores it as queued, and gives its id. */
export async function insertOperation(
  { tx, environment }: LockedEnvironment,
  { actor, options, ...rest }: NewOperation,
): Promise<string> {
  const { id } = await tx.operation.create({
    data: {
      ...{ ...rest, id: newId(), environmentId: environment.id, options: JSON.stringify(options ?? {}) },
      ...{ actor: actor.name, trigger: actor.trigger, askedByAdmin: actor.isAdmin },
      chainDepth: actor.chainDepth,
    },
    select: { id: true },
  });
  return id;
}

export async function markStarted(
  { tx }: LockedEnvironment,
  id: string,
  revisions: Pick<Operation, 'revisionBefore' | 'revisionAfter'>,
): Promise<void> {
  await tx.operation.updateMany({
    where: { id },
    data: { ...revisions, status: 'running', request: null, startedAt: new Date() },
  });
}

/** Its steps keep their statuses and errors, as history. Their copies of the grains' values go, and saved plans. */
export async function markFinished(
  { tx, environment, topics }: LockedEnvironment,
  id: string,
  status: OperationStatus,
  errors: Problem[] = [],
): Promise<void> {
  await tx.$executeRaw`
    WITH cleared AS (
      UPDATE operation_steps SET rendered_scope = NULL, scope = NULL, shown = NULL, result = NULL, fingerprint = NULL
      WHERE operation_id = ${id}),
    plans AS (UPDATE runs SET plan = NULL WHERE operation_id = ${id} AND plan IS NOT NULL)
    UPDATE operations SET status = ${status}::operation_status, errors = ${JSON.stringify(errors)}, request = NULL,
      finished_at = clock_timestamp()
    WHERE id = ${id}`;
  topics.push(`environment:${environment.id}`);
}

export type OpenOperation = Pick<Operation, 'id' | 'kind' | 'status' | 'trigger' | 'options'>;

/** Cancels the operations that wait their turn. */
export async function cancelWaiting(locked: LockedEnvironment): Promise<void> {
  for (const { id, status } of await listOpen(locked.tx, locked.environment.id))
    if (status === 'queued') await markFinished(locked, id, 'cancelled');
}

/** The operation under way and those that wait, in the order asked. */
export function listOpen(queries: Queries, environmentId: string): Promise<OpenOperation[]> {
  return queries.$queryRaw`
    SELECT id, kind::text, status::text, trigger::text, options FROM operations
    WHERE environment_id = ${environmentId} AND status IN ('queued', 'running') ORDER BY serial`;
}

/** The environments in which an operation waits and none is under way. A workflow's run waits for something else. */
export async function findStalled(queries: Queries): Promise<string[]> {
  const rows = await queries.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT e.id FROM operations o JOIN environments e ON e.id = o.environment_id
    WHERE o.status = 'queued' AND e.operation_id IS NULL AND NOT e.runs_held AND NOT e.is_workflow`;
  return rows.map(({ id }) => id);
}

/** Lets go of what only a live environment needs. */
export async function markEnded(locked: LockedEnvironment): Promise<void> {
  const { tx, environment } = locked;
  await tx.pin.updateMany({ where: { environmentId: environment.id }, data: { treeId: null } });
  await tx.binding.deleteMany({ where: { environmentId: environment.id } });
  await tx.uploadUse.deleteMany({ where: { environmentId: environment.id } });
  await tx.schedule.deleteMany({ where: { environmentId: environment.id } });
  await disconnect(locked);
  await saveEnvironment(locked, { secrets: null }, { endedAt: new Date() });
}

/** The environments whose scheduled end has come, by the database's clock. */
export async function findOverdue(queries: Queries, only?: string): Promise<string[]> {
  const rows = await queries.$queryRaw<{ id: string }[]>`
    SELECT id FROM environments e
    WHERE status = ANY (${SCHEDULABLE}::environment_status[]) AND scheduled_end_at <= statement_timestamp() 
      AND NOT end_held AND NOT is_protected AND ${USER_COUNT} = 0
      AND settings::json #>> '{hold,delaysEnd}' IS NULL
      ${only === undefined ? Prisma.empty : Prisma.sql`AND id = ${only}`}`;
  return rows.map(({ id }) => id);
}
