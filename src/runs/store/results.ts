import type { GrainResult } from '../../blueprint/scope.ts';
import { Prisma, type RunPhase, type StepEffect } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { seal, unseal } from '../../environments/model/sealed.ts';
import type { LockedEnvironment } from '../../environments/store/lock.ts';
import { cancelledError } from '../../environments/store/runs.ts';
import type { Report, RunResult } from '../../protocol/messages.ts';

/** The state that a run must still be in. Whoever comes second finds it closed and changes nothing. */
const EXPECTED = {
  queued: Prisma.sql`status = 'queued'`,
  running: Prisma.sql`status = 'running'`,
  unconfirmed: Prisma.sql`status = 'running' AND NOT is_confirmed`,
  expired: Prisma.sql`status = 'running' AND lease_expires_at < clock_timestamp()`,
};

export type ExpectedState = keyof typeof EXPECTED;

export interface ClosedRun {
  key: string;
  path: string;
  phase: RunPhase;
  /** Its step's. */
  plannedEffect: StepEffect;
  retriesLeft: number;
  cancelRequested: boolean;
}

/** Stores the result with the run and with its step. Undefined when the run is not as expected. */
export async function saveResult(
  locked: LockedEnvironment,
  runId: string,
  expected: ExpectedState,
  result: RunResult,
): Promise<ClosedRun | undefined> {
  const { query, keyring } = locked;
  const { status, error, warnings, logEnd } = result;
  const plan = status === 'succeeded' && result.plan ? seal(keyring, 'plan', result.plan.saved) : null;
  const cancelled = cancelledError(locked) ?? null;
  const outputs =
    result.outputs &&
    (status === 'succeeded' && !result.isPartial
      ? result.outputs
      : await withEarlier(locked, runId, result.outputs));
  const hasBegun = expected !== 'queued';
  const mayHaveChanged = hasBegun && !result.changedNothing;
  const sealedOutputs = outputs ? seal(keyring, 'result', outputs) : null;
  // The supervisor tells the processes to end before the lease is over. Killing the rest takes a moment more.
  // However long the servers were away, an agent on HTTPS gets a lease's time to hand in the run's state.
  const [closed] = await query<ClosedRun>(Prisma.sql`
    WITH closed AS (
      UPDATE runs SET
        status = ${status}::run_status, exit_code = ${result.exitCode ?? null},
        error = ${error ? JSON.stringify(error) : null},
        warnings = coalesce(${warnings ? JSON.stringify(warnings) : null}, warnings),
        stopped_by = CASE WHEN ${expected === 'expired'} THEN greatest(
          lease_expires_at + make_interval(secs => coalesce(offline_seconds, 0) + grace_seconds + 1),
          CASE WHEN offline_seconds IS NOT NULL THEN clock_timestamp() + make_interval(secs => lease_seconds) END) END,
        took_effect = phase = 'deploy' AND ${mayHaveChanged},
        finished_at = clock_timestamp(), lease_expires_at = NULL, spec = NULL, plan = ${plan}
      WHERE id = ${runId} AND ${EXPECTED[expected]}
      RETURNING id, operation_id, grain_key, phase, status, error, took_effect, retries_left, cancel_requested),
    logged AS (
      INSERT INTO log_chunks (run_id, "offset", data)
      SELECT id, ${logEnd?.offset ?? 0}, ${logEnd?.data ?? null} FROM closed WHERE ${logEnd !== undefined}
      ON CONFLICT DO NOTHING)
    UPDATE operation_steps s SET
      result = CASE phase
        WHEN 'deploy' THEN coalesce(${sealedOutputs}, result)
        WHEN 'preview' THEN CASE WHEN s.action = 'destroy' THEN result WHEN closed.status = 'succeeded' THEN ${sealedOutputs} END
        ELSE result END,
      fingerprint = CASE WHEN NOT ${result.isPartial ?? false} AND phase <> 'destroy' THEN fingerprint END,
      error = CASE WHEN closed.status = 'cancelled' OR (${plan !== null} AND cancel_requested) THEN ${cancelled} ELSE closed.error END,
      scope = CASE WHEN closed.took_effect THEN rendered_scope ELSE scope END,
      took_effect = s.took_effect OR (phase IN ('deploy', 'destroy') AND ${mayHaveChanged}),
      started = started OR (phase <> 'plan' AND ${hasBegun})
    FROM closed WHERE s.operation_id = closed.operation_id AND s.grain_key = closed.grain_key
    RETURNING s.grain_key AS key, s.grain_path AS path, phase::text, s.effect::text AS "plannedEffect",
      retries_left AS "retriesLeft", cancel_requested AS "cancelRequested"`);
  return closed;
}

/** Teardown and later grains still need the outputs that an earlier deploy gave and this one did not get to. */
async function withEarlier(
  { tx, keyring }: LockedEnvironment,
  id: string,
  given: GrainResult,
): Promise<GrainResult> {
  const { step } = await tx.run.findUniqueOrThrow({
    where: { id },
    select: { step: { select: { result: true } } },
  });
  if (step.result === null) return given;
  const kept = unseal(keyring, 'result', step.result);
  return {
    outputs: { ...kept.outputs, ...given.outputs },
    commands: { ...kept.commands, ...given.commands },
  };
}

/** Does nothing once the run has closed. The first workspace path holds. */
export async function saveDeployment(
  { db, keyring }: DatabaseContext,
  runId: string,
  { deployment, workspacePath }: Pick<Report, 'deployment' | 'workspacePath'>,
): Promise<void> {
  await db.prisma.$executeRaw`
    WITH run AS (
      UPDATE runs SET record_sequence = greatest(record_sequence, ${deployment?.sequence ?? 0})
      WHERE id = ${runId} AND status = 'running' RETURNING environment_id, grain_key, record_sequence)
    UPDATE grains g SET workspace_path = coalesce(workspace_path, ${workspacePath ?? null}),
      deployment = CASE WHEN record_sequence = ${deployment?.sequence ?? null}
        THEN ${deployment ? seal(keyring, 'deployment', deployment.record) : null} ELSE deployment END
    FROM run WHERE g.environment_id = run.environment_id AND key = grain_key`;
}
