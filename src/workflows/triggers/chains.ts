import type { Queries } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { unseal } from '../../environments/model/sealed.ts';
import type { PendingEvent } from '../../environments/store/outbox.ts';
import type { Problem } from '../../problem.ts';

// A run may cause the event that triggers the next run. A request is a run's if its token is among that run's secrets,
// and the run's depth then passes to the request's operation and events. A loop can also pass through what carries no
// such token, such as a push. Only an unbroken streak of events gives that away, so its limit is far higher.

const LONGEST_CHAIN = 5;
const LONGEST_STREAK = 50;
const QUIET_SECONDS = 30;
const RUNS_ASKED_FOR_TOKEN = 100;

const CHAIN_TOO_LONG: Problem = {
  code: 'trigger_chain_too_long',
  message: `This event ends a chain of ${String(LONGEST_CHAIN)} runs, each triggered by a request with the token of the run before.`,
  hint: 'A workflow may be causing the event that triggers it. If a pipeline shares its token, give the workflow its own.',
};

const STREAK_TOO_LONG: Problem = {
  code: 'trigger_loop',
  message: `The environment's last ${String(LONGEST_STREAK)} events each came during or just after the run of the one before.`,
  hint: `A workflow may be causing the event that triggers it. Events trigger again after ${String(QUIET_SECONDS)} quiet seconds.`,
};

/** The depth of the deepest triggered run under way that has this token as a secret. */
export async function findTokenDepth(
  { db, keyring }: DatabaseContext,
  token: string,
): Promise<number | undefined> {
  const runs = await db.prisma.$queryRaw<{ depth: number; secrets: string }[]>`
    SELECT depth, secrets FROM environments e JOIN workflow_runs w ON w.environment_id = e.id
    WHERE status = 'in_progress' AND depth > 0 AND secrets IS NOT NULL
    ORDER BY depth DESC LIMIT ${RUNS_ASKED_FOR_TOKEN}`;
  return runs.find(({ secrets }) => unseal(keyring, 'secrets', secrets).includes(token))?.depth;
}

/** How many triggered runs have led to the event. One that is no request comes from the operation that started last. */
export async function findEventDepth(
  queries: Queries,
  { event, environmentId, at }: PendingEvent,
): Promise<number> {
  if (event.type === 'request') return event.chainDepth ?? 0;
  const operation = await queries.operation.findFirst({
    where: { environmentId, startedAt: { lte: at } },
    orderBy: { serial: 'desc' },
    select: { chainDepth: true },
  });
  return operation?.chainDepth ?? 0;
}

/** Why an event must not start a run of that depth, if it seems to be part of a loop. */
export async function findLoop(
  queries: Queries,
  environmentId: string,
  depth: number,
): Promise<Problem | undefined> {
  if (depth > LONGEST_CHAIN) return CHAIN_TOO_LONG;
  // The firings of one event have the same time. An environment that has ended has no further events to loop on.
  const [{ streak }] = await queries.$queryRaw<[{ streak: number }]>`
    WITH latest AS (
      SELECT f.at, lead(f.at, 1, now()) OVER (ORDER BY f.at) AS next_at,
        max(CASE WHEN f.status = 'pending' OR run.status = 'in_progress' THEN now() ELSE coalesce(run.ended_at, f.at) END) AS done_at
      FROM firings f JOIN environments e ON e.id = f.environment_id LEFT JOIN environments run ON run.id = f.run_id
      WHERE e.id = ${environmentId} AND e.ended_at IS NULL AND cause <> 'cron'
      GROUP BY f.at ORDER BY f.at DESC LIMIT ${LONGEST_STREAK})
    SELECT count(*)::int AS streak FROM latest WHERE next_at <= done_at + make_interval(secs => ${QUIET_SECONDS})`;
  return streak === LONGEST_STREAK ? STREAK_TOO_LONG : undefined;
}
