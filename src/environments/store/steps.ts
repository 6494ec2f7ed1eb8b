import { type OperationStep, Prisma } from '../../db/generated/client.ts';
import type { NewStep } from '../model/graph.ts';
import { copiedColumns } from './grains.ts';
import { type LockedEnvironment, wantedRevision } from './lock.ts';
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
  | 'unwanted'
  | 'forced'
> & { key: string; path: string };

/** What is left out stays as it is, and "" clears a column. */
export type StepChanges = Partial<
  Record<'scope' | 'renderedScope' | 'shown' | 'result' | 'fingerprint' | 'findings' | 'error', string> &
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
      | 'unwanted'
      | 'pinKeys'
    >
>;

const FRESH = [
  'action',
  'status',
  'effect',
  'waiting_for',
  'releases',
  'forced',
  'grain_status',
  'rendered_scope',
  'findings',
  'took_effect',
  'characters',
];

/** Each step starts with a copy of its grain. The steps of a reviewed update's preview start again, and keep their runs. */
export async function insertSteps(locked: LockedEnvironment, steps: NewStep[]): Promise<void> {
  const { tx, environment } = locked;
  const again = (name: string): string => `${name} = excluded.${name}`;
  await tx.$executeRaw`
    INSERT INTO operation_steps (
      operation_id, grain_key, grain_path, action, waiting_for, releases, forced, status_before, was_deployed, grain_status, ${copiedColumns()})
    SELECT ${environment.operationId}, key, coalesce(w.path, g.path), action, "waitingFor", releases, coalesce(forced, false),
      status, was_deployed, status,
      ${copiedColumns((name) => (name === 'fingerprint' ? 'CASE WHEN forced THEN NULL ELSE fingerprint END' : `g.${name}`))}
    FROM json_to_recordset(${JSON.stringify(steps)}::json)
      AS step(key text, action step_action, "waitingFor" int, releases text[], forced boolean)
    JOIN grains g USING (key)
    LEFT JOIN (SELECT key, path FROM revision_grains WHERE environment_id = ${environment.id} AND revision = ${wantedRevision(locked)}) w USING (key)
    WHERE g.environment_id = ${environment.id}
    ON CONFLICT (operation_id, grain_key) DO UPDATE SET ${Prisma.raw(FRESH.map(again).join(', '))}, ${copiedColumns(again)}`;
}

/** Gives steps that the operation already has another action and order. They keep their working copies. */
export async function reorderSteps({ tx, environment }: LockedEnvironment, steps: NewStep[]): Promise<void> {
  await tx.$executeRaw`
    UPDATE operation_steps s SET action = u.action, status = 'pending', waiting_for = u."waitingFor", releases = u.releases
    FROM json_to_recordset(${JSON.stringify(steps)}::json) AS u(key text, action step_action, "waitingFor" int, releases text[])
    WHERE operation_id = ${environment.operationId} AND grain_key = u.key`;
}

/**
 * The steps of the operation under way: all, or these and the steps that they release. A join releases as many steps as
 * it has dependencies, so `releases` is left empty for a step that was not asked for. `busy` is how many are running.
 */
export async function loadSteps(
  { query, environment: { id, operationId } }: LockedEnvironment,
  keys?: string[],
): Promise<{ steps: StepRow[]; busy: number }> {
  const asked = keys ? Prisma.sql`grain_key = ANY (${keys}::text[])` : Prisma.sql`true`;
  const around = Prisma.sql`grain_key = ANY (ARRAY(
    SELECT unnest(grain_key || releases) FROM operation_steps WHERE operation_id = ${operationId} AND ${asked}))`;
  const steps = await query<StepRow & { busy: number }>(Prisma.sql`
    SELECT grain_key AS key, grain_path AS path, action::text, status::text, effect::text, waiting_for AS "waitingFor",
      skipped, unwanted, forced, status_before::text AS "statusBefore", was_deployed AS "wasDeployed",
      took_effect AS "tookEffect", grain_status::text AS "grainStatus",
      CASE WHEN ${asked} THEN releases ELSE '{}' END AS releases,
      (SELECT count(*)::int FROM operation_steps WHERE operation_id = ${operationId} AND status = 'running') AS busy
    FROM operation_steps WHERE operation_id = ${operationId} AND ${keys ? around : asked}
    ORDER BY (SELECT position FROM grains WHERE environment_id = ${id} AND key = grain_key)`);
  return { steps, busy: steps[0]?.busy ?? 0 };
}

/** `changes` are by key, and `runs` are new runs of those steps. */
export async function saveSteps(
  locked: LockedEnvironment,
  changes: ReadonlyMap<string, StepChanges>,
  runs: NewRun[] = [],
): Promise<void> {
  const { query, environment } = locked;
  if (changes.size === 0) return;
  const rows = [...changes].map(([key, columns]) => ({ key, ...columns }));
  // Without ANY, Postgres would join with all of the operation's steps.
  await query(Prisma.sql`
    WITH queued AS (${insertionOf(locked, runs)})
    UPDATE operation_steps s SET
      status = coalesce(u.status, s.status), grain_status = coalesce(u."grainStatus", s.grain_status),
      effect = coalesce(u.effect, s.effect), waiting_for = coalesce(u."waitingFor", s.waiting_for),
      characters = coalesce(u.characters, s.characters), revision = coalesce(u.revision, s.revision),
      started = coalesce(u.started, s.started), skipped = coalesce(u.skipped, s.skipped),
      unwanted = coalesce(u.unwanted, s.unwanted), findings = coalesce(u.findings, s.findings),
      rendered_scope = coalesce(u."renderedScope", s.rendered_scope), scope = coalesce(u.scope, s.scope),
      shown = coalesce(u.shown, s.shown), pin_keys = coalesce(u."pinKeys", s.pin_keys),
      result = nullif(coalesce(u.result, s.result), ''), error = nullif(coalesce(u.error, s.error), ''),
      fingerprint = nullif(coalesce(u.fingerprint, s.fingerprint), '')
    FROM json_to_recordset(${JSON.stringify(rows)}::json) AS u(
      key text, status step_status, "grainStatus" grain_status, effect step_effect, "waitingFor" int, characters int,
      revision int, started boolean, skipped boolean, unwanted boolean, "renderedScope" text, scope text, shown text,
      "pinKeys" text[], result text, error text, fingerprint text, findings text)
    WHERE s.operation_id = ${environment.operationId} AND s.grain_key = ANY (${[...changes.keys()]}::text[])
      AND s.grain_key = u.key`);
}

/** For steps that ended without effect: a grain that had been deployed shows again what it was deployed with. */
export async function revertSteps({ tx, environment }: LockedEnvironment, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  await tx.$executeRaw`
    UPDATE operation_steps s SET fingerprint = CASE WHEN s.grain_status = 'deployed' AND NOT s.forced AND s.status <> 'succeeded' THEN g.fingerprint END,
      (revision, skipped, shown, pin_keys, result) = (
        SELECT g.revision, g.skipped, g.shown, g.pin_keys, g.result WHERE g.started
        UNION ALL SELECT s.revision, s.skipped, s.shown, s.pin_keys, s.result WHERE NOT g.started)
    FROM grains g
    WHERE s.operation_id = ${environment.operationId} AND s.grain_key = ANY (${keys}::text[])
      AND g.environment_id = ${environment.id} AND g.key = s.grain_key`;
}

/** Makes the steps' working copies what is deployed. A run that left out nothing has undone its grain's drift. */
export async function commitSteps({ tx, environment }: LockedEnvironment): Promise<void> {
  await tx.$executeRaw`
    UPDATE grains g SET (path, status, ${copiedColumns()}) = (s.grain_path, s.grain_status, ${copiedColumns((name) => `s.${name}`)}),
      was_deployed = s.grain_status = 'deployed' OR (s.grain_status = 'pending' AND s.was_deployed),
      drift = CASE WHEN s.status = 'succeeded' AND s.took_effect AND s.fingerprint IS NOT NULL THEN NULL ELSE g.drift END
    FROM operation_steps s
    WHERE s.operation_id = ${environment.operationId} AND g.environment_id = ${environment.id} AND g.key = s.grain_key`;
}

/** How much the operation's steps have rendered, apart from these. */
export async function countCharacters(
  { tx, environment }: LockedEnvironment,
  except: string[],
): Promise<number> {
  const { _sum } = await tx.operationStep.aggregate({
    where: { operationId: currentOperation(environment), grainKey: { notIn: except } },
    _sum: { characters: true },
  });
  return _sum.characters ?? 0;
}

export function currentOperation({ id, operationId }: LockedEnvironment['environment']): string {
  if (operationId === null) throw new Error(`The environment ${id} has no operation under way.`);
  return operationId;
}
