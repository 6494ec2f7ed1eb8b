import type { Prisma } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { seal, unseal } from '../../environments/model/sealed.ts';
import { DEPLOYING_PHASES, SINCE_DESTROY } from '../../environments/store/runs.ts';
import { Refusal } from '../../problem.ts';
import type { SavedState } from '../../protocol/messages.ts';

/** A grain's state is what its latest run saved. So late state counts only until a later run has saved its own. */
const NEWEST_FIRST: Prisma.StateOrderByWithRelationInput[] = [
  { run: { serial: 'desc' } },
  { recovery: 'desc' },
];

export interface StateVersion {
  runId: string;
  grainPath: string;
  recovery: boolean;
  current: boolean;
  savedAt: Date;
}

export async function loadState(
  { db, keyring }: DatabaseContext,
  environmentId: string,
  grainKey: string,
): Promise<string | undefined> {
  const [row] = await db.prisma.$queryRaw<{ data: string }[]>`
    SELECT data FROM runs r JOIN states ON run_id = r.id
    WHERE environment_id = ${environmentId} AND grain_key = ${grainKey} AND phase IN ${DEPLOYING_PHASES} AND ${SINCE_DESTROY}
    ORDER BY serial DESC, recovery DESC LIMIT 1`;
  return row ? unseal(keyring, 'state', row.data) : undefined;
}

/** State from a run that has closed replaces nothing: it is kept beside what the run saved in time. */
export async function saveState(
  { db, keyring }: DatabaseContext,
  runId: string,
  { state, sequence }: SavedState,
): Promise<void> {
  const inTime = await db.prisma.state.findFirst({
    where: { runId, recovery: false, run: { status: { not: 'running' } } },
  });
  if (inTime && (inTime.sequence >= sequence || unseal(keyring, 'state', inTime.data) === state)) return;
  await db.prisma.$executeRaw`
    INSERT INTO states (run_id, recovery, sequence, data)
    SELECT id, status <> 'running', ${sequence}, ${seal(keyring, 'state', state)} FROM runs
    WHERE id = ${runId} AND phase IN ${DEPLOYING_PHASES} AND status <> 'succeeded' AND started_at IS NOT NULL FOR SHARE
    ON CONFLICT (run_id, recovery) DO UPDATE SET data = excluded.data, sequence = excluded.sequence, saved_at = now()
    WHERE states.sequence <= excluded.sequence`;
}

/** Newest first. */
export async function listStates({ db }: DatabaseContext, environmentId: string): Promise<StateVersion[]> {
  const rows = await db.prisma.state.findMany({
    where: { run: { environmentId } },
    select: {
      runId: true,
      recovery: true,
      savedAt: true,
      run: { select: { grainKey: true, grainPath: true } },
    },
    orderBy: NEWEST_FIRST,
  });
  return rows.map(({ run: { grainKey, grainPath }, ...version }, index) => ({
    ...version,
    grainPath,
    current: rows.findIndex(({ run }) => run.grainKey === grainKey) === index,
  }));
}

export async function readState(
  { db, keyring }: DatabaseContext,
  environmentId: string,
  runId: string,
  recovery: boolean,
): Promise<string> {
  const row = await db.prisma.state.findFirst({ where: { runId, recovery, run: { environmentId } } });
  if (row) return unseal(keyring, 'state', row.data);
  throw new Refusal('not_found', {
    code: 'state_not_found',
    message: 'The environment has no such state.',
    hint: 'Its /states lists them.',
  });
}
