import type { Queries } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { unseal } from '../../environments/model/sealed.ts';
import type { Problem } from '../../problem.ts';

// A run that calls the API looks like any other caller. So time decides what follows from it: an event continues the
// chain of each run on its environment that was under way, or had only just finished, when the change was asked for.

export const LONGEST_CHAIN = 5;
const AFTERMATH_SECONDS = 60;
const RUNS_ASKED_FOR_TOKEN = 100;

export const CHAIN_TOO_LONG: Problem = {
  code: 'trigger_chain_too_long',
  message: `This event came after a chain of ${String(LONGEST_CHAIN)} runs, each triggered during or just after the one before.`,
  hint: 'A workflow may be causing the event that triggers it. The chain ends a minute after its last run.',
};

/** How many triggered runs have led to an event at that time. */
export async function findChainDepth(queries: Queries, environmentId: string, at: Date): Promise<number> {
  // An operation's last event may come hours after the run that asked for it.
  const [{ depth }] = await queries.$queryRaw<[{ depth: number }]>`
    WITH asked AS (
      SELECT least(${at}::timestamptz, min(requested_at)) AS at FROM operations
      WHERE environment_id = ${environmentId} AND started_at <= ${at}
        AND (finished_at IS NULL OR finished_at >= ${at}::timestamptz - interval '5 seconds'))
    SELECT coalesce(max(w.depth), 0) AS depth
    FROM asked, workflow_runs w JOIN environments run ON run.id = w.environment_id
    WHERE bound_environment_id = ${environmentId} AND w.depth > 0 AND run.started_at <= ${at}
      AND (run.ended_at IS NULL OR run.ended_at >= asked.at - make_interval(secs => ${AFTERMATH_SECONDS}))`;
  return depth;
}

/** A new environment has had no runs. So a launch continues the chain of a run under way that has the request's token. */
export async function findLaunchDepth(
  { db, keyring }: DatabaseContext,
  spaceId: number,
  token = '',
): Promise<number | undefined> {
  const runs = await db.prisma.$queryRaw<{ depth: number; secrets: string }[]>`
    SELECT depth, secrets FROM environments e JOIN workflow_runs w ON w.environment_id = e.id
    WHERE status = 'in_progress' AND space_id = ${spaceId} AND depth > 0 AND secrets IS NOT NULL
    ORDER BY depth DESC LIMIT ${RUNS_ASKED_FOR_TOKEN}`;
  return runs.find(({ secrets }) => unseal(keyring, 'secrets', secrets).includes(token))?.depth;
}
