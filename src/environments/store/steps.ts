import { type OperationStep, Prisma } from '../../db/generated/client.ts';
import type { NewStep } from '../model/graph.ts';
import { copiedColumns } from './grains.ts';
import type { LockedEnvironment } from './lock.ts';
import { insertionOf, type NewRun } from './runs.ts';

export type StepRow = Pick<
  OperationStep,
  | 'action'
  | 'status'
  | 'effect'
  | 'waitingFor'
  | 'releases'
  | 'statusBefore'
  | 'wasDeployed'
  | 'tookEffect'
  | 'grainStatus'
  | 'skipped'
> & { path: string };

/** What is left out stays as it is, and "" clears a column. */
export type StepChanges = Partial<
  Record<'scope' | 'renderedScope' | 'shown' | 'result' | 'fingerprint' | 'error', string> &
    Pick<
      OperationStep,
      | 'status'
      | 'grainStatus'
      | 'effect'
      | 'waitingFor'
      | 'characters'
      | 'revision'
      | 'started'
      | 'skipped'
      | 'pinKeys'
    >
>;

/** Each step starts with a copy of its grain. */
export async function insertSteps({ tx, environment }: LockedEnvironment, steps: NewStep[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO operation_steps (operation_id, grain_path, action, waiting_for, releases, status_before, was_deployed, grain_status, ${copiedColumns()})
    SELECT ${environment.operationId}, path, action, "waitingFor", releases, status, was_deployed, status,
      ${copiedColumns((name) => (name === 'fingerprint' ? 'CASE WHEN forced THEN NULL ELSE fingerprint END' : name))}
    FROM json_to_recordset(${JSON.stringify(steps)}::json)
      AS step(path text, action step_action, "waitingFor" int, releases text[], forced boolean)
    JOIN grains USING (path) WHERE environment_id = ${environment.id}`;
}

/**
 * The steps of the operation under way: all, or these and the steps that they release. A join releases as many steps as
 * it has dependencies, so `releases` is left empty for a step that was not asked for. `busy` is how many are running.
 */
export async function loadSteps(
  { query, environment: { id, operationId } }: LockedEnvironment,
  paths?: string[],
): Promise<{ steps: StepRow[]; busy: number }> {
  const asked = paths ? Prisma.sql`grain_path = ANY (${paths}::text[])` : Prisma.sql`true`;
  const around = Prisma.sql`grain_path = ANY (ARRAY(
    SELECT unnest(grain_path || releases) FROM operation_steps WHERE operation_id = ${operationId} AND ${asked}))`;
  const steps = await query<StepRow & { busy: number }>(Prisma.sql`
    SELECT grain_path AS path, action::text, status::text, effect::text, waiting_for AS "waitingFor", skipped,
      status_before::text AS "statusBefore", was_deployed AS "wasDeployed",
      took_effect AS "tookEffect", grain_status::text AS "grainStatus",
      CASE WHEN ${asked} THEN releases ELSE '{}' END AS releases,
      (SELECT count(*)::int FROM operation_steps WHERE operation_id = ${operationId} AND status = 'running') AS busy
    FROM operation_steps WHERE operation_id = ${operationId} AND ${paths ? around : asked}
    ORDER BY (SELECT position FROM grains WHERE environment_id = ${id} AND path = grain_path)`);
  return { steps, busy: steps[0]?.busy ?? 0 };
}

/** `runs` are new runs of those steps. */
export async function saveSteps(
  locked: LockedEnvironment,
  changes: ReadonlyMap<string, StepChanges>,
  runs: NewRun[] = [],
): Promise<void> {
  const { query, environment } = locked;
  if (changes.size === 0) return;
  const rows = [...changes].map(([path, columns]) => ({ path, ...columns }));
  // Without ANY, Postgres would join with all of the operation's steps.
  await query(Prisma.sql`
    WITH queued AS (${insertionOf(locked, runs)})
    UPDATE operation_steps s SET
      status = coalesce(u.status, s.status), grain_status = coalesce(u."grainStatus", s.grain_status),
      effect = coalesce(u.effect, s.effect), waiting_for = coalesce(u."waitingFor", s.waiting_for),
      characters = coalesce(u.characters, s.characters), revision = coalesce(u.revision, s.revision),
      started = coalesce(u.started, s.started), skipped = coalesce(u.skipped, s.skipped),
      rendered_scope = coalesce(u."renderedScope", s.rendered_scope), scope = coalesce(u.scope, s.scope),
      shown = coalesce(u.shown, s.shown), pin_keys = coalesce(u."pinKeys", s.pin_keys),
      result = nullif(coalesce(u.result, s.result), ''), error = nullif(coalesce(u.error, s.error), ''),
      fingerprint = nullif(coalesce(u.fingerprint, s.fingerprint), '')
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS u(
      path text, status step_status, "grainStatus" grain_status, effect step_effect, "waitingFor" int, characters int,
      revision int, started boolean, skipped boolean, "renderedScope" text, scope text, shown text, "pinKeys" text[],
      result text, error text, fingerprint text)
    WHERE s.operation_id = ${environment.operationId} AND s.grain_path = ANY (${[...changes.keys()]}::text[])
      AND s.grain_path = u.path`);
}

/** For steps that ended without effect: a grain that had been deployed shows again what it was deployed with. */
export async function revertSteps({ tx, environment }: LockedEnvironment, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await tx.$executeRaw`
    UPDATE operation_steps s SET fingerprint = CASE s.grain_status WHEN 'deployed' THEN g.fingerprint END,
      (revision, skipped, shown, pin_keys, result) = (
        SELECT g.revision, g.skipped, g.shown, g.pin_keys, g.result WHERE g.started
        UNION ALL SELECT s.revision, s.skipped, s.shown, s.pin_keys, s.result WHERE NOT g.started)
    FROM grains g
    WHERE s.operation_id = ${environment.operationId} AND s.grain_path = ANY (${paths}::text[])
      AND g.environment_id = ${environment.id} AND g.path = s.grain_path`;
}

/** Makes the steps' working copies what is deployed. */
export async function commitSteps({ tx, environment }: LockedEnvironment): Promise<void> {
  await tx.$executeRaw`
    UPDATE grains g SET (status, ${copiedColumns()}) = (s.grain_status, ${copiedColumns((name) => `s.${name}`)}),
      was_deployed = s.grain_status = 'deployed' OR (s.grain_status = 'pending' AND s.was_deployed)
    FROM operation_steps s
    WHERE s.operation_id = ${environment.operationId} AND g.environment_id = ${environment.id} AND g.path = s.grain_path`;
}

/** How much the operation's steps have rendered, apart from these. */
export async function countCharacters(
  { tx, environment }: LockedEnvironment,
  except: string[],
): Promise<number> {
  const { _sum } = await tx.operationStep.aggregate({
    where: { operationId: currentOperation(environment), grainPath: { notIn: except } },
    _sum: { characters: true },
  });
  return _sum.characters ?? 0;
}

export function currentOperation({ id, operationId }: LockedEnvironment['environment']): string {
  if (operationId === null) throw new Error(`The environment ${id} has no operation under way.`);
  return operationId;
}
