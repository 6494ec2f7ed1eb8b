import { createHash } from 'node:crypto';
import type { Keyring } from '../../access/keyring.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import { type Environment, Prisma } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { attachedTo, cronsOf } from '../../environments/planning/attachments.ts';
import type { Label } from '../../environments/planning/plan-launch.ts';
import { OPERABLE } from '../../environments/status.ts';
import { loadAttachments } from '../../environments/store/attachments.ts';
import { IS_FOR_WORKFLOW } from '../../environments/store/schedules.ts';
import { withNextTimes } from './crons.ts';
import { detectUpdates, stampOfUpdates } from './updates.ts';

// What is attached follows from the enabled workflows and an environment's labels, so it is never stored. Only the
// schedules are. Each environment's watch says what they were made from, and any difference has them made again. So
// nothing that enables, syncs or relabels has to remember this, and no race between those can leave one behind.

const ENVIRONMENTS_A_PASS = 100;

export type Watched = Pick<Environment, 'id' | 'spaceId' | 'status' | 'startedAt'> & {
  labels: Label[];
  isFirstLook: boolean;
};

/** Brings the schedules of every live environment, or of one, in line with the workflows that attach to it. */
export async function attachWorkflows(
  { db, keyring }: DatabaseContext,
  only?: { id: string; spaceId: number },
): Promise<void> {
  for (let count = ENVIRONMENTS_A_PASS; count === ENVIRONMENTS_A_PASS;) {
    count = await db.prisma.$transaction(async (tx) => {
      const enabled = await listEnabledWorkflows(tx, only?.spaceId);
      const stamps: { space: number; stamp: string }[] = [];
      for (const space of new Set(enabled.map(({ spaceId }) => spaceId)))
        stamps.push({ space, stamp: await stampOf(tx, space, enabled) });
      const stale = await lockStale(tx, JSON.stringify(stamps), only?.id);
      if (stale.length === 0) return 0;
      await saveSchedules(tx, keyring, stale, enabled);
      await saveWatches(tx, JSON.stringify(stamps), stale);
      await detectUpdates(tx, keyring, stale, enabled);
      return stale.length;
    });
  }
}

async function stampOf(tx: Queries, spaceId: number, all: EnabledWorkflow[]): Promise<string> {
  const enabled = all.filter((workflow) => workflow.spaceId === spaceId);
  const definitions = enabled.map(({ key, definition, errors }) => [key, definition, errors.length]);
  const updates = await stampOfUpdates(tx, spaceId, enabled);
  return createHash('sha256')
    .update(JSON.stringify([definitions, updates]))
    .digest('base64');
}

function lockStale(tx: Queries, stamps: string, only: string | null = null): Promise<Watched[]> {
  return tx.$queryRaw`
    SELECT e.id, e.space_id AS "spaceId", e.status::text, e.labels, e.started_at AS "startedAt", w.stamp IS NULL AS "isFirstLook"
    FROM environments e LEFT JOIN watches w ON w.environment_id = e.id
    LEFT JOIN json_to_recordset(${stamps}::json) AS s(space int, stamp text) ON s.space = e.space_id
    WHERE e.status = ANY (${OPERABLE}::environment_status[]) AND NOT e.is_workflow AND e.id = coalesce(${only}, e.id)
      AND (w.stamp IS DISTINCT FROM s.stamp OR w.labels <> e.labels OR w.version <> e.version)
    LIMIT ${ENVIRONMENTS_A_PASS} FOR NO KEY UPDATE OF e ${only === null ? Prisma.sql`SKIP LOCKED` : Prisma.empty}`;
}

/** A workflow whose file has errors keeps the schedules that it had, so that each missed run shows, with the errors. */
export async function saveSchedules(
  tx: Queries,
  keyring: Keyring,
  environments: Pick<Watched, 'id' | 'spaceId' | 'labels'>[],
  enabled: EnabledWorkflow[],
): Promise<void> {
  const ids = environments.map(({ id }) => id);
  const settingsOf = await loadAttachments(tx, keyring, ids);
  const schedules = environments.flatMap(({ id: environmentId, spaceId, labels }) =>
    attachedTo(labels, enabled).flatMap(({ key, definition, errors, ...workflow }) => {
      const crons = cronsOf(definition, settingsOf(environmentId, key)).map((cron) =>
        cron.replace(/\s+/g, ' '),
      );
      const isWanted = workflow.spaceId === spaceId && errors.length === 0 && crons.length > 0;
      return isWanted ? { environmentId, grainKey: '', action: key, cron: crons.join('\n') } : [];
    }),
  );
  const broken = enabled.flatMap(({ spaceId, key, errors }) => (errors.length > 0 ? { spaceId, key } : []));
  const [{ now }] = await tx.$queryRaw<[{ now: Date }]>`SELECT statement_timestamp() AS now`;
  await tx.$executeRaw`
    WITH wanted AS (
      SELECT * FROM json_to_recordset(${JSON.stringify(withNextTimes(schedules, now))}::json)
        AS w("environmentId" text, "grainKey" text, action text, cron text, "dueAt" timestamptz)),
    dropped AS (
      DELETE FROM schedules USING environments e
      WHERE e.id = environment_id AND environment_id = ANY (${ids}::text[]) AND ${IS_FOR_WORKFLOW}
        AND (environment_id, action) NOT IN (SELECT "environmentId", action FROM wanted)
        AND (e.space_id, action) NOT IN (SELECT * FROM json_to_recordset(${JSON.stringify(broken)}::json) AS b("spaceId" int, key text)))
    INSERT INTO schedules (environment_id, grain_key, action, cron, due_at, timezone) SELECT *, 'UTC' FROM wanted
    ON CONFLICT (environment_id, grain_key, action) DO UPDATE SET cron = excluded.cron, due_at = excluded.due_at
    WHERE schedules.cron <> excluded.cron`;
}

/** An environment whose space has no enabled workflow has no watch. */
async function saveWatches(tx: Queries, stamps: string, environments: Watched[]): Promise<void> {
  await tx.$executeRaw`
    WITH seen AS (
      SELECT e.id, s.stamp, e.labels, e.version FROM environments e
      LEFT JOIN json_to_recordset(${stamps}::json) AS s(space int, stamp text) ON s.space = e.space_id
      WHERE e.id = ANY (${environments.map(({ id }) => id)}::text[])),
    dropped AS (DELETE FROM watches WHERE environment_id IN (SELECT id FROM seen WHERE stamp IS NULL))
    INSERT INTO watches (environment_id, stamp, labels, version) SELECT * FROM seen WHERE stamp IS NOT NULL
    ON CONFLICT (environment_id) DO UPDATE SET stamp = excluded.stamp, labels = excluded.labels, version = excluded.version`;
}
