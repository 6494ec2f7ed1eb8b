import { type Database, type Queries, queryAlone } from '../../db/database.ts';
import { isUniqueViolation } from '../../db/errors.ts';
import { Prisma, type Run } from '../../db/generated/client.ts';
import { notificationOf } from '../../db/notifications.ts';
import type { Tag } from '../../environments/model/tags.ts';
import type { Lookup } from '../../environments/store/lock.ts';
import { AWAITS_STOP, type RunRef } from '../../environments/store/runs.ts';
import { Refusal } from '../../problem.ts';
import { INVALID_RUN_TOKEN, type LeaseStatus } from '../../protocol/api.ts';
import type { ClaimRequest, HostKey } from '../../protocol/messages.ts';
import type { Admission, FollowedClaim, FollowedRun } from '../../protocol/pods.ts';
import { digestOf, readToken } from '../../protocol/run-token.ts';

/** How long an agent has to confirm a claim that came over HTTPS. */
const CONFIRM_SECONDS = 10;
/** An agent that finds the servers back renews within this time. */
const RECONNECT_SECONDS = 2;

/** A claimed run, as the calls that come with its token need it. */
export interface HeldRun extends Pick<
  Run,
  'id' | 'environmentId' | 'grainKey' | 'grainPath' | 'revision' | 'phase' | 'status'
> {
  spaceId: number;
  /** The environment's, sealed. */
  secrets: string | null;
}

export interface ClaimedRow extends Omit<HeldRun, 'status'> {
  attempt: number;
  spec: string;
  warnings: string;
  definition: string;
  deployment: string | null;
  workspacePath: string | null;
  hostKeys: HostKey[];
  tags: Tag[];
  /** Of the policies that bind its space. */
  policyPackages: string[];
}

/**
 * Starts the lease of the agent's next run, or restarts that of the run that was claimed with this key. This is the one
 * place that says whether a run may start. It is one statement, which takes the environment's lock and writes the event.
 * It waits for no lock: 'locked' says that a run could have started, had its environment not been locked.
 */
export async function leaseNextRun(
  db: Database,
  agent: string,
  { key, leaseSeconds, offlineSeconds, missingKinds, isolation }: ClaimRequest,
): Promise<ClaimedRow | 'locked' | undefined> {
  const claim = digestOf(key);
  const isRemote = offlineSeconds !== undefined;
  const term = isRemote ? Math.min(leaseSeconds, CONFIRM_SECONDS) : leaseSeconds;
  const mayStart = Prisma.sql`
    SELECT r.id FROM runs r JOIN environments e ON e.id = r.environment_id
    WHERE r.status = 'queued' AND r.agent = ${agent} AND r.pinned AND NOT e.runs_held
      AND coalesce(r.not_before <= clock_timestamp(), true) AND NOT ${AWAITS_STOP}
      AND coalesce(r.needs, '') <> ALL (${missingKinds}::text[])
      AND (${isolation !== 'none'} OR NOT ${NEEDS_ISOLATION})`;
  const statement = Prisma.sql`
    WITH again AS (SELECT id FROM runs WHERE claim = ${claim} AND agent = ${agent} AND status = 'running'),
    next AS (
      ${mayStart} AND NOT EXISTS (SELECT FROM runs WHERE claim = ${claim})
      ORDER BY r.priority, r.serial LIMIT 1 FOR NO KEY UPDATE OF e, r SKIP LOCKED),
    claimed AS (
      UPDATE runs SET status = 'running', claim = ${claim}, started_at = coalesce(started_at, clock_timestamp()),
        lease_expires_at = greatest(lease_expires_at, clock_timestamp() + make_interval(secs => ${term})),
        lease_seconds = ${leaseSeconds}, offline_seconds = ${offlineSeconds ?? null},
        is_confirmed = ${!isRemote} OR (status = 'running' AND is_confirmed)
      WHERE id = coalesce((SELECT id FROM again), (SELECT id FROM next)) AND status IN ('queued', 'running')
      RETURNING *),
    tagged AS (
      UPDATE grains g SET tags = e.tags FROM claimed c JOIN next USING (id) JOIN environments e ON e.id = c.environment_id
      WHERE c.phase = 'deploy' AND g.environment_id = e.id AND g.key = c.grain_key AND g.tags IS DISTINCT FROM e.tags),
    published AS (
      INSERT INTO events (environment_id, at, data)
      SELECT environment_id, clock_timestamp(),
        json_build_object('type', 'run', 'runId', id, 'path', grain_path, 'phase', phase, 'status', 'running')
      FROM claimed JOIN next USING (id)
      RETURNING ${notificationOf('events', Prisma.sql`environment_id`)})
    SELECT run, run IS NULL AND EXISTS (${mayStart}) AND NOT EXISTS (SELECT FROM runs WHERE claim = ${claim}) AS "isLocked"
    FROM (SELECT (SELECT row_to_json(held) FROM (${describeClaimed(isRemote)}) held) AS run OFFSET 0) result`;
  try {
    const [row] = await queryAlone<{ run: ClaimedRow | null; isLocked: boolean }>(db, statement);
    return row?.run ?? (row?.isLocked ? 'locked' : undefined);
  } catch (error) {
    // A claim with the same key has overtaken this one. Asking again gives its run.
    if (isUniqueViolation(error)) return 'locked';
    throw error;
  }
}

/** Selects a `ClaimedRow` for each run in `claimed`. Teardown, drift checks and actions get the tags that were deployed. */
function describeClaimed(isRemote: boolean): Prisma.Sql {
  return Prisma.sql`
      SELECT c.id, c.environment_id AS "environmentId", grain_key AS "grainKey", grain_path AS "grainPath", c.revision, phase, attempt, spec,
        c.warnings, space_id AS "spaceId", secrets, definition, deployment,
        workspace_path AS "workspacePath",
        CASE WHEN phase IN ('plan', 'deploy', 'preview') THEN e.tags ELSE coalesce(g.tags, e.tags) END AS tags,
        ARRAY(SELECT json_build_object('host', host, 'type', type, 'key', key) FROM host_keys
              WHERE environment_id = e.id AND CASE WHEN ${isRemote} THEN agent IN (c.agent, '') ELSE NOT is_remote END
              ORDER BY host, type) AS "hostKeys",
        ARRAY(SELECT package_name FROM rego_policies
              WHERE is_enabled AND (all_spaces OR e.space_id = ANY (space_ids))) AS "policyPackages"
      FROM claimed c JOIN environments e ON e.id = c.environment_id
      JOIN grains g ON g.environment_id = e.id AND g.key = c.grain_key
      JOIN revision_grains d ON d.environment_id = e.id AND d.revision = c.revision AND d.key = c.grain_key`;
}

/** Confirms a claim for its first executor, and again for the same one. Undefined for any other. */
export async function admitExecutor(
  db: Database,
  token: string,
  { executor, leaseSeconds }: Admission,
): Promise<ClaimedRow | undefined> {
  const statement = Prisma.sql`
    WITH claimed AS (
      UPDATE runs r SET executor = ${executor}, is_confirmed = true,
        lease_expires_at = clock_timestamp() + make_interval(secs => ${leaseSeconds})
      WHERE ${opens(token)} AND status = 'running' AND (NOT is_confirmed OR executor = ${executor})
      RETURNING *)
    SELECT row_to_json(held) AS run FROM (${describeClaimed(true)}) held`;
  const [row] = await queryAlone<{ run: ClaimedRow }>(db, statement);
  return row?.run;
}

/** Extends the claims that no executor has confirmed, and no others: a pod that has gone silent must lose its lease. */
export function followRuns(queries: Queries, agent: string, claims: FollowedClaim[]): Promise<FollowedRun[]> {
  return queries.$queryRaw`
    WITH own AS (
      SELECT r.id, claim, status, cancel_requested, executor, "keepSeconds"
      FROM json_to_recordset(${JSON.stringify(claims)}::json) given (id text, claim text, "keepSeconds" float)
      JOIN runs r USING (id, claim) WHERE agent = ${agent}),
    kept AS (
      UPDATE runs r SET lease_expires_at = greatest(lease_expires_at, clock_timestamp() + make_interval(secs => "keepSeconds"))
      FROM own WHERE r.id = own.id AND r.claim = own.claim AND r.status = 'running' AND NOT is_confirmed)
    SELECT claim, status = 'running' AS "isOpen", cancel_requested AS "cancelRequested", executor FROM own`;
}

/** Holds for a run `r` that a process without isolation may not take. */
const NEEDS_ISOLATION = Prisma.sql`(
  r.phase <> 'destroy' AND NOT (SELECT asked_by_admin FROM operations WHERE id = r.operation_id))`;

export function findNeedingIsolation(queries: Queries, agent: string): Promise<RunRef[]> {
  return queries.$queryRaw`
    SELECT id, environment_id AS "environmentId" FROM runs r
    WHERE status = 'queued' AND agent = ${agent} AND ${NEEDS_ISOLATION}`;
}

export async function findHeldRun(db: Database, token: string): Promise<HeldRun> {
  const statement = Prisma.sql`
    SELECT r.id, environment_id AS "environmentId", grain_key AS "grainKey", grain_path AS "grainPath", r.revision, phase::text, r.status::text,
      space_id AS "spaceId", secrets
    FROM runs r JOIN environments e ON e.id = environment_id WHERE ${opens(token)}`;
  const [run] = await queryAlone<HeldRun>(db, statement);
  if (run) return run;
  throw invalidToken();
}

/** For a call that locks the run's environment, so that the same statement checks the token. */
export function lookUpRun(token: string): { id: string; environmentId: Lookup } {
  const sql = Prisma.sql`(SELECT environment_id FROM runs r WHERE ${opens(token)})`;
  return { id: readToken(token).id, environmentId: { sql, notFound: invalidToken } };
}

export async function renewLease(queries: Queries, token: string, seconds: number): Promise<LeaseStatus> {
  const [run] = await queries.$queryRaw<{ cancel: boolean }[]>`
    UPDATE runs r SET is_confirmed = true, lease_expires_at = clock_timestamp() + make_interval(secs => ${seconds})
    WHERE ${opens(token)} AND status = 'running'
    RETURNING cancel_requested AS cancel`;
  if (!run) return 'closed';
  return run.cancel ? 'cancel_requested' : 'running';
}

/**
 * An agent on HTTPS renews through the servers, so their absence is not held against it: this server must have been
 * serving for a whole lease, unless the agent has stopped the run by now in any case.
 */
export function findExpired(
  queries: Queries,
  servingSeconds: number,
): Promise<(RunRef & Pick<Run, 'isConfirmed'>)[]> {
  return queries.$queryRaw`
    SELECT id, environment_id AS "environmentId", is_confirmed AS "isConfirmed" FROM runs
    WHERE status = 'running' AND lease_expires_at < now()
      AND (NOT is_confirmed OR lease_seconds + ${RECONNECT_SECONDS} < ${servingSeconds}
        OR lease_expires_at + make_interval(secs => coalesce(offline_seconds, 0)) < now())`;
}

/** Takes back a run whose claim was not confirmed in time. Gives it, unless it has been confirmed or closed since. */
export async function unclaim(
  queries: Queries,
  id: string,
): Promise<Pick<Run, 'agent' | 'grainPath' | 'phase' | 'cancelRequested'> | undefined> {
  const [run] = await queries.$queryRaw<Pick<Run, 'agent' | 'grainPath' | 'phase' | 'cancelRequested'>[]>`
    UPDATE runs SET status = 'queued', claim = NULL, started_at = NULL, lease_expires_at = NULL, offline_seconds = NULL
    WHERE id = ${id} AND status = 'running' AND NOT is_confirmed AND lease_expires_at < clock_timestamp()
    RETURNING agent, grain_path AS "grainPath", phase::text, cancel_requested AS "cancelRequested"`;
  return run;
}

/** Has the agents with queued runs look again, for what no notification announces, such as the end of a back-off. */
export async function remindAgents(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    SELECT ${notificationOf('queue', Prisma.sql`agent`)} FROM (SELECT DISTINCT agent FROM runs WHERE status = 'queued') waiting`;
}

function opens(token: string): Prisma.Sql {
  const { id, claim } = readToken(token);
  return Prisma.sql`r.id = ${id} AND r.claim = ${claim}`;
}

function invalidToken(): Refusal {
  return new Refusal('unauthorized', { code: INVALID_RUN_TOKEN, message: 'The token is of no run.' });
}
