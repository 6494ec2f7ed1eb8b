import { setTimeout as delay } from 'node:timers/promises';
import { adminsOnly, hasProcessForAnyone } from '../agents/admins-only.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { problemOf } from '../problem.ts';
import type { Assignment } from '../protocol/api.ts';
import type { ClaimRequest } from '../protocol/messages.ts';
import { tokenOf } from '../protocol/run-token.ts';
import { describeRun } from './assignment.ts';
import { closeRun } from './close.ts';
import { withholdSecrets } from './remote.ts';
import { type ClaimedRow, findNeedingIsolation, leaseNextRun } from './store/leases.ts';
import { withoutPod } from './without-pod.ts';

const FIRST_PAUSE_MS = 4;
const LONGEST_PAUSE_MS = 250;

/** Gives the agent's next run, waiting for one as long as the request allows. */
export async function claimRun(
  context: DatabaseContext,
  agent: string,
  { offlineSeconds = 0, ...asked }: ClaimRequest,
  signal: AbortSignal,
  checkToken?: () => Promise<unknown>,
): Promise<Assignment | undefined> {
  const isRemote = checkToken !== undefined;
  const request = { ...asked, offlineSeconds: isRemote ? offlineSeconds : undefined };
  const { notifications } = context.db;
  const askedAt = performance.now();
  const waiting = new AbortController();
  const over = waiting.signal;
  const stopWaiting = (): void => {
    waiting.abort();
  };
  // On Node 20, `AbortSignal.any` would leave something of every claim on the agent's signal.
  const timer = setTimeout(stopWaiting, signal.aborted ? 0 : request.waitSeconds * 1000);
  signal.addEventListener('abort', stopWaiting);
  let assignment: Assignment | undefined;
  let hasTried = false;

  async function tryToClaim(): Promise<boolean> {
    // Once the time is up, the agent's next claim looks anyway.
    if (signal.aborted || (hasTried && over.aborted)) return false;
    hasTried = true;
    await checkToken?.();
    if (request.isolation === 'none') await failUnservable(context, agent);
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const waitedMs = performance.now() - askedAt;
      const row = await leaseNextRun(context.db, agent, request);
      if (row === undefined || (row === 'locked' && over.aborted)) return false;
      if (row !== 'locked') {
        const described = await describeOrFail(context, row, isRemote);
        assignment = {
          ...(request.isolation === 'pod' ? described : withoutPod(described)),
          ...{ waitedMs, isConfirmed: !isRemote },
          token: tokenOf(row.id, request.key),
        };
        return true;
      }
      await delay(pause);
    }
  }

  await notifications.until(`queue:${agent}`, tryToClaim, over, isRemote).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', stopWaiting);
  });
  return assignment;
}

/** A run that no agent is told of would wait out its lease, and then count as having had effects. */
export async function describeOrFail(
  context: DatabaseContext,
  row: ClaimedRow,
  isRemote: boolean,
): ReturnType<typeof describeRun> {
  try {
    const assignment = await describeRun(context, row);
    return isRemote ? await withholdSecrets(context, assignment) : assignment;
  } catch (error) {
    if (!isDatabaseUnavailable(error))
      await closeRun(context, row, 'running', {
        status: 'failed',
        error: problemOf(error),
        changedNothing: true,
      });
    throw error;
  }
}

/** Fails the runs that no process of the agent may take. They have not started, so no teardown follows from them. */
async function failUnservable(context: DatabaseContext, agent: string): Promise<void> {
  const { prisma } = context.db;
  const runs = await findNeedingIsolation(prisma, agent);
  if (runs.length === 0 || (await hasProcessForAnyone(prisma, agent))) return;
  for (const run of runs)
    await closeRun(context, run, 'queued', { status: 'failed', error: adminsOnly(agent) });
}
