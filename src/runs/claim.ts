import type { Keyring } from '../access/keyring.ts';
import type { ExpectedOutputs } from '../agent/validate-outcome.ts';
import { Prisma, type RunPhase } from '../db/generated/client.ts';
import { notificationOf } from '../db/notifications.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { NodeDefinition } from '../environments/model/graph.ts';
import { type RunSpec, unseal } from '../environments/model/sealed.ts';
import type { Problem } from '../problem.ts';
import type { RunRef } from './close.ts';

export interface ClaimedRun extends RunRef {
  spaceId: number;
  grain: string;
  phase: RunPhase;
  spec: RunSpec;
  expected: ExpectedOutputs;
  /** What was noted when it was queued. */
  warnings: Problem[];
  /** Those that the environment's runs have had so far. */
  earlierSecrets: string[];
}

export interface Claim {
  token: string;
  /** How long the lease lasts. */
  seconds: number;
}

/** What a claimed run is made from. */
interface Stored extends Pick<ClaimedRun, 'id' | 'environmentId' | 'spaceId' | 'grain' | 'phase'> {
  spec: string;
  warnings: string;
  secrets: string | null;
}

/** Holds for a run `r` while an interrupted run's processes may still be at work on its grain or, for a destroy, on any. */
export const AWAITS_QUIET = Prisma.sql`EXISTS (
  SELECT FROM runs o WHERE o.environment_id = r.environment_id AND o.quiet_at > clock_timestamp()
    AND (o.grain_path = r.grain_path OR r.phase = 'destroy'))`;

/**
 * Starts a queued run's lease. Repeating it with the same token is harmless, and gives the run again. A run waits
 * for this, so it is one statement, which takes the environment's lock and publishes the event by itself.
 * A run that is handed on never comes here, so `lifecycle/hand-over.ts` must hold back all that this does.
 */
export async function claimRun(
  { db, keyring }: DatabaseContext,
  id: string,
  { token, seconds }: Claim,
): Promise<ClaimedRun | undefined> {
  const isOpen = Prisma.sql`r.id = ${id} AND (r.status = 'queued' OR (r.status = 'running' AND r.claim = ${token}))`;
  const [row] = await db.direct.$queryRaw<(Stored & { definition: string })[]>`
    WITH locked AS (
      SELECT id, space_id, secrets FROM environments
      WHERE id = (SELECT environment_id FROM runs r WHERE ${isOpen}) AND NOT runs_held FOR NO KEY UPDATE),
    was AS (
      SELECT id, status FROM runs r WHERE ${isOpen} AND EXISTS (SELECT FROM locked) FOR NO KEY UPDATE),
    claimed AS (
      UPDATE runs r SET
        status = 'running', claim = ${token}, started_at = clock_timestamp(),
        lease_expires_at = clock_timestamp() + make_interval(secs => ${seconds})
      FROM was WHERE r.id = was.id AND (was.status = 'running' OR
        (r.pinned AND coalesce(r.not_before <= clock_timestamp(), true) AND NOT ${AWAITS_QUIET}))
      RETURNING r.id, r.grain_path AS grain, r.phase::text, r.spec, r.warnings),
    published AS (
      INSERT INTO events (environment_id, at, data)
      SELECT locked.id, clock_timestamp(),
        json_build_object('type', 'run', 'runId', was.id, 'path', grain, 'phase', phase, 'status', 'running')
      FROM locked, was, claimed WHERE was.status = 'queued'
      RETURNING ${notificationOf('events', Prisma.sql`environment_id`)})
    SELECT claimed.*, locked.id AS "environmentId", space_id AS "spaceId", secrets,
      (SELECT definition FROM grains WHERE environment_id = locked.id AND path = claimed.grain)
    FROM locked, claimed`;
  return row && openClaimed(keyring, row, unseal(keyring, 'definition', row.definition));
}

export function openClaimed(keyring: Keyring, stored: Stored, { definition }: NodeDefinition): ClaimedRun {
  const { id, environmentId, spaceId, grain, phase, secrets } = stored;
  return {
    ...{ id, environmentId, spaceId, grain, phase },
    spec: unseal(keyring, 'spec', stored.spec),
    expected:
      phase === 'deploy' ? definition : { declaredOutputs: [], requiredOutputs: [], sensitiveOutputs: [] },
    warnings: JSON.parse(stored.warnings) as Problem[],
    earlierSecrets: secrets === null ? [] : unseal(keyring, 'secrets', secrets),
  };
}
