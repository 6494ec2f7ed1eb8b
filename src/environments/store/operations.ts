import type { Queries } from '../../db/database.ts';
import {
  type Operation,
  type OperationKind,
  type OperationStatus,
  type OperationStep,
  Prisma,
} from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { TaskResult } from '../../protocol/messages.ts';
import type { Actor } from '../model/events.ts';
import { newId } from '../model/graph.ts';
import { SCHEDULABLE } from '../status.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';

export interface NewOperation {
  kind: OperationKind;
  actor: Actor;
  options?: JsonObject;
}

/** Stores it as queued, and gives its id. */
export async function insertOperation(
  { tx, environment }: LockedEnvironment,
  { kind, actor, options }: NewOperation,
): Promise<string> {
  const { id } = await tx.operation.create({
    data: {
      ...{ kind, id: newId(), environmentId: environment.id, options: JSON.stringify(options ?? {}) },
      ...{ actor: actor.name, trigger: actor.trigger, askedByAdmin: actor.isAdmin },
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
    data: { ...revisions, status: 'running', startedAt: new Date() },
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
    UPDATE operations SET status = ${status}::operation_status, errors = ${JSON.stringify(errors)}, finished_at = clock_timestamp()
    WHERE id = ${id}`;
  topics.push(`environment:${environment.id}`);
}

/** The end that waits for the operation under way to stop, if there is one. */
export async function findQueued({ tx, environment }: LockedEnvironment): Promise<string | undefined> {
  const queued = await tx.operation.findFirst({
    where: { environmentId: environment.id, status: 'queued' },
    select: { id: true },
  });
  return queued?.id;
}

/** Lets go of what only a live environment needs. */
export async function markEnded(locked: LockedEnvironment): Promise<void> {
  const { tx, environment } = locked;
  await tx.pin.updateMany({ where: { environmentId: environment.id }, data: { treeId: null } });
  await tx.binding.deleteMany({ where: { environmentId: environment.id } });
  await saveEnvironment(locked, { secrets: null }, { endedAt: new Date() });
}

/** The environments whose scheduled end has come, by the database's clock. */
export async function findOverdue(queries: Queries, only?: string): Promise<string[]> {
  const rows = await queries.$queryRaw<{ id: string }[]>`
    SELECT id FROM environments
    WHERE status = ANY (${SCHEDULABLE}::environment_status[]) AND scheduled_end_at <= statement_timestamp() AND NOT end_held
      ${only === undefined ? Prisma.empty : Prisma.sql`AND id = ${only}`}`;
  return rows.map(({ id }) => id);
}

interface StepHistory extends Pick<OperationStep, 'status' | 'effect' | 'skipped' | 'tookEffect'> {
  isAwaiting: boolean;
  path: string;
  kind: string;
  changes: Pick<TaskResult, 'host' | 'task'>[];
}

/** An operation's steps, each with the first of its runs' tasks that changed something. */
export async function listStepHistory(
  queries: Queries,
  { id, environmentId }: Pick<Operation, 'id' | 'environmentId'>,
  mostChanges: number,
): Promise<StepHistory[]> {
  const steps = await queries.$queryRaw<(Omit<StepHistory, 'changes'> & { batches: [string, number][] })[]>`
    SELECT path, kind, s.status::text, effect::text, s.skipped, took_effect AS "tookEffect",
      EXISTS (SELECT FROM approvals WHERE operation_id = ${id} AND grain_path = path AND status = 'pending') AS "isAwaiting",
      to_json(ARRAY(
      SELECT json_build_array(run_id, "offset") FROM runs r JOIN task_batches ON run_id = r.id
      WHERE r.operation_id = s.operation_id AND r.grain_path = s.grain_path AND strpos(tasks, '"changed":true') > 0
      ORDER BY serial, "offset" LIMIT ${mostChanges})) AS batches
    FROM operation_steps s JOIN grains g ON g.environment_id = ${environmentId} AND path = grain_path
    WHERE operation_id = ${id} ORDER BY position`;

  const history: StepHistory[] = [];
  for (const { batches, ...step } of steps) {
    const changes: StepHistory['changes'] = [];
    for (const [runId, offset] of batches) {
      if (changes.length >= mostChanges) break;
      const batch = await queries.taskBatch.findUnique({ where: { runId_offset: { runId, offset } } });
      for (const { host, task, changed } of JSON.parse(batch?.tasks ?? '[]') as TaskResult[])
        if (changed) changes.push({ host, task });
    }
    history.push({ ...step, changes: changes.slice(0, mostChanges) });
  }
  return history;
}
