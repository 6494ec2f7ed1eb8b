import type { Queries } from '../../db/database.ts';
import type { Grain, Pin } from '../../db/generated/client.ts';
import type { EnvironmentRow, Owner } from '../views/environment.ts';
import type { RunRow } from '../views/runs.ts';
import { TRACKED, type Tracked } from '../views/updates-available.ts';

export interface DetailRows {
  environment: EnvironmentRow;
  endHeld: boolean;
  owner: Owner | null;
  grains: Pick<
    Grain,
    'position' | 'path' | 'kind' | 'status' | 'dependsOn' | 'dependents' | 'skipped' | 'shown' | 'error'
  >[];
  runs: RunRow[];
  pins: Pick<Pin, 'key' | 'path' | 'store' | 'branch' | 'commit'>[];
  /** The paths of the grains that have an open approval. */
  asking: string[];
  tracked: Tracked[];
}

/** One statement, and so one snapshot, where Prisma would take a transaction of seven. */
export async function readDetailRows(
  queries: Queries,
  spaceId: number,
  id: string,
): Promise<DetailRows | undefined> {
  const [row] = await queries.$queryRaw<{ text: string }[]>`
    SELECT json_build_object(
      'environment', (SELECT row_to_json(own) FROM (
        SELECT id, name, description, status, awaiting, automation, collaborators, labels, tags,
          declarations, inputs, outputs, errors, warnings, all_space_members AS "allSpaceMembers",
          owner_email AS "ownerEmail", initiator_email AS "initiatorEmail", repository_name AS "repositoryName",
          blueprint_name AS "blueprintName", blueprint_commit AS "blueprintCommit",
          started_at AS "startedAt", scheduled_end_at AS "scheduledEndAt", ended_at AS "endedAt") own),
      'endHeld', end_held AND ended_at IS NULL,
      'owner', (SELECT row_to_json(u) FROM (
        SELECT first_name AS "firstName", last_name AS "lastName", created_at AS "createdAt"
        FROM users WHERE email = lower(e.owner_email) AND email = ANY (e.participants)) u),
      'grains', ARRAY(SELECT row_to_json(g) FROM (
        SELECT position, path, kind, status, depends_on AS "dependsOn", dependents, skipped, shown, error
        FROM grains WHERE environment_id = e.id ORDER BY position) g),
      'runs', ARRAY(SELECT row_to_json(r) FROM (
        SELECT id, grain_path AS "grainPath", phase, attempt, status, agent, commit, exit_code AS "exitCode",
          error, warnings, queued_at AS "queuedAt", started_at AS "startedAt", finished_at AS "finishedAt"
        FROM runs WHERE environment_id = e.id ORDER BY serial) r),
      'pins', ARRAY(SELECT row_to_json(p) FROM (
        SELECT key, path, store, branch, commit FROM pins WHERE environment_id = e.id) p),
      'asking', ARRAY(SELECT grain_path FROM approvals WHERE e.awaiting > 0 AND environment_id = e.id AND status = 'pending'),
      'tracked', ARRAY(SELECT row_to_json(t) FROM (${TRACKED}) t))::text AS text
    FROM environments e WHERE id = ${id} AND space_id = ${spaceId}`;
  if (!row) return undefined;
  const rows = JSON.parse(row.text) as DetailRows;
  reviveTimes(rows.environment, ['startedAt', 'scheduledEndAt', 'endedAt']);
  if (rows.owner) reviveTimes(rows.owner, ['createdAt']);
  for (const run of rows.runs) reviveTimes(run, ['queuedAt', 'startedAt', 'finishedAt']);
  return rows;
}

function reviveTimes<Key extends string>(row: Record<Key, Date | null>, keys: Key[]): void {
  for (const key of keys) row[key] &&= new Date(row[key]);
}
