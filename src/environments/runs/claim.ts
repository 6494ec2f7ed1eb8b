import { Prisma, type RunPhase } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import { withEnvironment } from '../lifecycle/lock.ts';
import { type RunSpec, unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import type { RunRef } from './close.ts';
import type { ExpectedOutputs } from './judge.ts';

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

interface Row {
  grain: string;
  phase: RunPhase;
  spec: string;
  definition: string;
  warnings: string;
  secrets: string | null;
  isNew: boolean;
}

/** Holds for a run `r` while an interrupted run's processes may still be at work on its grain or, for a destroy, on any. */
export const AWAITS_QUIET = Prisma.sql`EXISTS (
  SELECT FROM runs o WHERE o.environment_id = r.environment_id AND o.quiet_at > clock_timestamp()
    AND (o.grain_path = r.grain_path OR r.phase = 'destroy'))`;

/** Starts a queued run's lease. Repeating it with the same token is harmless, and gives the run again. */
export async function claimRun(
  store: Store,
  id: string,
  { token, seconds }: Claim,
): Promise<ClaimedRun | undefined> {
  const [open] = await store.db.prisma.$queryRaw<Pick<RunRef, 'environmentId'>[]>`
    SELECT environment_id AS "environmentId" FROM runs
    WHERE id = ${id} AND (status = 'queued' OR (status = 'running' AND claim = ${token}))`;
  if (!open) return undefined;
  const { environmentId } = open;

  return withEnvironment(store, environmentId, async ({ tx, keyring, space, events }) => {
    const [row] = await tx.$queryRaw<Row[]>`
      UPDATE runs r SET
        status = 'running', claim = ${token}, started_at = clock_timestamp(),
        lease_expires_at = clock_timestamp() + make_interval(secs => ${seconds})
      FROM runs was JOIN grains g ON g.environment_id = was.environment_id AND g.path = was.grain_path
      WHERE r.id = ${id} AND was.id = r.id AND (
        (r.status = 'running' AND r.claim = ${token}) OR
        (r.status = 'queued' AND r.pinned AND coalesce(r.not_before <= clock_timestamp(), true) AND NOT ${AWAITS_QUIET}))
      RETURNING r.grain_path AS grain, r.phase::text, r.spec, r.warnings, g.definition, was.status = 'queued' AS "isNew",
        (SELECT secrets FROM environments WHERE id = r.environment_id)`;
    if (!row) return undefined;
    const { grain, phase } = row;
    if (row.isNew) events.push({ type: 'run', runId: id, path: grain, phase, status: 'running' });
    return {
      ...{ id, environmentId, grain, phase },
      spaceId: space.id,
      spec: unseal(keyring, 'spec', row.spec),
      expected:
        phase === 'deploy'
          ? unseal(keyring, 'definition', row.definition).definition
          : { declaredOutputs: [], requiredOutputs: [], sensitiveOutputs: [] },
      warnings: JSON.parse(row.warnings) as Problem[],
      earlierSecrets: row.secrets === null ? [] : unseal(keyring, 'secrets', row.secrets),
    };
  });
}
