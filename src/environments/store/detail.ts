import { type Database, type Queries, queryAlone } from '../../db/database.ts';
import {
  type Environment,
  type EnvironmentFile,
  type Grain,
  type Pin,
  type Policy,
  Prisma,
  type Revision,
  type User,
  type WorkflowRun,
} from '../../db/generated/client.ts';
import type { GrainOutline } from '../model/graph.ts';
import { USER_COUNT } from './connections.ts';
import { CURRENT_GRAINS, IS_OUT_OF_DATE } from './grains.ts';
import { DEPLOYING_PHASES } from './runs.ts';

/** What reading an environment never needs. */
export const UNREAD = {
  requestDigest: true,
  idempotencyKey: true,
  participants: true,
  pipeline: true,
  approverUsers: true,
  approverGroups: true,
  launchedByMember: true,
  runsHeld: true,
  endHeld: true,
  operationId: true,
  mode: true,
  previewRevision: true,
  settings: true,
  launchName: true,
  version: true,
  spaceId: true,
  secrets: true,
  isWorkflow: true,
  publishedTo: true,
  publishedToAll: true,
  setsLabels: true,
} as const;

/** What reading a workflow's run never needs. */
export const UNREAD_OF_RUN = {
  environmentId: true,
  resourceTypes: true,
  seesSecrets: true,
  seesGrainOutputs: true,
  deadline: true,
  bound: true,
} as const;

export type ShownRun = Omit<WorkflowRun, keyof typeof UNREAD_OF_RUN>;

/** An environment with its revision. */
export type EnvironmentRow = Omit<Environment, keyof typeof UNREAD> &
  Pick<Revision, 'blueprintCommit' | 'declarations' | 'inputs' | 'references' | 'warnings'> & {
    userCount: number;
    workflowRun: ShownRun | null;
  };

export type Owner = Pick<User, 'firstName' | 'lastName' | 'createdAt'>;

/** The registered file that keeps an environment. */
export type KeepingFile = Pick<EnvironmentFile, 'repositoryName' | 'path' | 'isEnabled'>;

export const RUN_COLUMNS = {
  id: true,
  operationId: true,
  grainPath: true,
  phase: true,
  attempt: true,
  status: true,
  agent: true,
  commit: true,
  queuedAt: true,
  startedAt: true,
  finishedAt: true,
  exitCode: true,
  error: true,
  warnings: true,
} as const;

export type RunRow = Prisma.RunGetPayload<{ select: typeof RUN_COLUMNS }>;

/** A commit that a live environment took from a branch of a connected repository, and where that branch is now. */
export interface Tracked {
  environmentId: string;
  /** The pin's. Null for the blueprint itself. */
  key: string | null;
  commit: string;
  latest: string;
  /** A grain deploys from it. */
  inUse: boolean;
}

/** Selects them for an environment `e`. */
const TRACKED = Prisma.sql`
  SELECT e.id AS "environmentId", used.key, used.commit, h.commit AS latest, in_use AS "inUse"
  FROM (
    SELECT p.key, store, branch, commit, bool_or(g.kind <> 'blueprint' AND NOT g.skipped) AS in_use
    FROM ${CURRENT_GRAINS} g
    JOIN pins p ON p.environment_id = g.environment_id AND p.revision = g.revision AND p.key = ANY (g.pin_keys)
    WHERE g.environment_id = e.id AND g.is_listed GROUP BY p.key, store, branch, commit
    UNION ALL SELECT NULL, e.repository_name, blueprint_branch, blueprint_commit, false
    FROM revisions WHERE environment_id = e.id AND number = e.revision) used
  JOIN repositories r ON r.space_id = e.space_id AND r.name = used.store
  JOIN heads h ON h.repository_id = r.id AND h.branch = used.branch
  WHERE e.ended_at IS NULL
  ORDER BY used.key`;

export function findTracked(queries: Queries, environmentIds: string[]): Promise<Tracked[]> {
  return queries.$queryRaw`
    SELECT tracked.* FROM environments e, LATERAL (${TRACKED}) tracked
    WHERE e.id = ANY (${environmentIds}::text[]) ORDER BY tracked.key`;
}

export interface DetailRows {
  environment: EnvironmentRow;
  endHeld: boolean;
  lastEventId: string;
  policy: Pick<Policy, 'maxDuration' | 'defaultExtend'> | null;
  owner: Owner | null;
  file: KeepingFile | null;
  grains: (Pick<Grain, 'skipped' | 'shown' | 'revision'> &
    Pick<
      GrainOutline,
      | 'key'
      | 'position'
      | 'path'
      | 'kind'
      | 'status'
      | 'dependsOn'
      | 'error'
      | 'isListed'
      | 'isOutOfDate'
      | 'drift'
    >)[];
  /** Each grain's latest plan, deploy and destroy. */
  runs: (RunRow & { grainKey: string })[];
  pins: Pick<Pin, 'revision' | 'key' | 'path' | 'store' | 'branch' | 'commit'>[];
  /** The keys of the grains that have an open approval. */
  asking: string[];
  tracked: Tracked[];
}

/** One statement, and so one snapshot, where Prisma would take a transaction of seven. */
export async function readDetailRows(
  db: Database,
  spaceId: number,
  id: string,
): Promise<DetailRows | undefined> {
  const statement = Prisma.sql`
    SELECT json_build_object(
      'environment', (SELECT row_to_json(own) FROM (
        SELECT id, name, description, status, revision, awaiting, automation, collaborators, viewers, labels, tags,
          declarations, inputs, outputs, errors, warnings, is_protected AS "isProtected", all_space_members AS "allSpaceMembers",
          is_published AS "isPublished", env_references AS "references", ${USER_COUNT} AS "userCount",
          owner_email AS "ownerEmail", initiator_email AS "initiatorEmail", repository_name AS "repositoryName",
          blueprint_name AS "blueprintName", blueprint_commit AS "blueprintCommit",
          started_at AS "startedAt", scheduled_end_at AS "scheduledEndAt", ended_at AS "endedAt",
          (SELECT row_to_json(w) FROM (
            SELECT scope, bound_environment_id AS "boundEnvironmentId", grain_path AS "grainPath", resource_id AS "resourceId",
              instantiation, trigger, event, depth, timeout_minutes AS "timeoutMinutes", begun_at AS "begunAt"
            FROM workflow_runs WHERE e.is_workflow AND environment_id = e.id) w) AS "workflowRun") own),
      'endHeld', end_held AND ended_at IS NULL,
      'lastEventId', (SELECT coalesce(max(id), 0)::text FROM events WHERE environment_id = e.id),
      'policy', (SELECT json_build_object('maxDuration', max_duration, 'defaultExtend', default_extend)
        FROM policies p JOIN repositories r ON r.id = p.repository_id
        WHERE r.space_id = e.space_id AND r.name = e.repository_name AND p.blueprint_name = e.blueprint_name),
      'owner', (SELECT row_to_json(u) FROM (
        SELECT first_name AS "firstName", last_name AS "lastName", created_at AS "createdAt"
        FROM users WHERE email = lower(e.owner_email) AND email = ANY (e.participants)) u),
      'file', (SELECT json_build_object('repositoryName', repository_name, 'path', path, 'isEnabled', is_enabled)
        FROM environment_files WHERE environment_id = e.id AND is_registered),
      'grains', ARRAY(SELECT row_to_json(g) FROM (
        SELECT key, position, path, kind, status, depends_on AS "dependsOn", skipped, shown, error, revision, drift,
          is_listed AS "isListed", ${IS_OUT_OF_DATE} AS "isOutOfDate"
        FROM ${CURRENT_GRAINS} g WHERE environment_id = e.id ORDER BY rank, position) g),
      'runs', ARRAY(SELECT row_to_json(r) FROM (
        SELECT DISTINCT ON (grain_key, phase) id, serial, operation_id AS "operationId", grain_key AS "grainKey", grain_path AS "grainPath",
          phase, attempt, status, agent, commit, exit_code AS "exitCode",
          error, warnings, queued_at AS "queuedAt", started_at AS "startedAt", finished_at AS "finishedAt"
        FROM runs WHERE environment_id = e.id AND phase IN ${DEPLOYING_PHASES}
        ORDER BY grain_key, phase, attempt DESC) r ORDER BY serial),
      'pins', ARRAY(SELECT row_to_json(p) FROM (
        SELECT revision, key, path, store, branch, commit FROM pins
        WHERE environment_id = e.id AND revision = ANY (e.revision || ARRAY(SELECT revision FROM grains WHERE environment_id = e.id))) p),
      'asking', ARRAY(SELECT grain_key FROM approvals WHERE e.awaiting > 0 AND environment_id = e.id AND status = 'pending'),
      'tracked', ARRAY(SELECT row_to_json(t) FROM (${TRACKED}) t))::text AS text
    FROM environments e JOIN revisions v ON v.environment_id = e.id AND v.number = e.revision
    WHERE id = ${id} AND space_id = ${spaceId}`;
  const [row] = await queryAlone<{ text: string }>(db, statement);
  if (!row) return undefined;
  const rows = JSON.parse(row.text) as DetailRows;
  reviveTimes(rows.environment, ['startedAt', 'scheduledEndAt', 'endedAt']);
  if (rows.environment.workflowRun) reviveTimes(rows.environment.workflowRun, ['begunAt']);
  if (rows.owner) reviveTimes(rows.owner, ['createdAt']);
  for (const run of rows.runs) reviveTimes(run, ['queuedAt', 'startedAt', 'finishedAt']);
  return rows;
}

function reviveTimes<Key extends string>(row: Record<Key, Date | null>, keys: Key[]): void {
  for (const key of keys) row[key] &&= new Date(row[key]);
}
