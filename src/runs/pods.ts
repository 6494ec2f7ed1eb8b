import type { DatabaseContext } from '../environments/context.ts';
import type { Assignment } from '../protocol/api.ts';
import {
  type Admit,
  admission,
  followedClaims,
  podGone,
  type PodGone,
  type PodsApi,
} from '../protocol/pods.ts';
import { createAgentApi } from './agent-api.ts';
import { describeOrFail } from './claim.ts';
import { closeRun } from './close.ts';
import { runClosed, serve } from './run-api.ts';
import { admitExecutor, followRuns, type HeldRun } from './store/leases.ts';

/** The server's side of the calls of an agent that gives each run to a pod. */
export function createPodsApi(context: DatabaseContext, agent: string): PodsApi {
  return {
    followRuns: (claims) => serve(() => followRuns(context.db.leases, agent, followedClaims.parse(claims))),
    reportPodGone: (report) => serve(() => closeAfterPod(context, agent, podGone.parse(report))),
  };
}

export function createAdmit(context: DatabaseContext, token: string, { status }: HeldRun): Admit {
  return (request) =>
    serve(async (): Promise<Assignment | undefined> => {
      if (status !== 'running') throw runClosed();
      const row = await admitExecutor(context.db, token, admission.parse(request));
      return row && { ...(await describeOrFail(context, row, true)), token, waitedMs: 0, isConfirmed: false };
    });
}

async function closeAfterPod(
  context: DatabaseContext,
  agent: string,
  { id, claim, executor, error }: PodGone,
): Promise<void> {
  const run = await context.db.prisma.run.findFirst({
    where: { id, claim, agent, executor },
    select: { id: true, status: true, environmentId: true, cancelRequested: true },
  });
  if (!run) return;
  if (executor !== null) {
    if (run.status === 'running') await closeRun(context, run, 'running', { status: 'interrupted', error });
    await createAgentApi(context, agent).recover({ runId: id, processesStopped: true });
    return;
  }
  const lines = run.cancelRequested
    ? ['cancelled']
    : [error.message, ...(error.hint ? [`hint: ${error.hint}`] : [])];
  await closeRun(context, run, 'unconfirmed', {
    ...(run.cancelRequested ? { status: 'cancelled' } : { status: 'failed', error }),
    changedNothing: true,
    logEnd: { offset: 0, data: Buffer.from(lines.map((line) => `grainyard: ${line}\n`).join('')) },
  });
}
