import { registerProcess } from '../agents/processes.ts';
import type { Queries } from '../db/database.ts';
import { notify } from '../db/notifications.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { Refusal } from '../problem.ts';
import type { AgentApi } from '../protocol/api.ts';
import {
  claimRequest,
  keptIds,
  type KeptIds,
  recovery,
  type Recovery,
  registration,
} from '../protocol/messages.ts';
import { claimRun } from './claim.ts';
import { createRunApi, serve } from './run-api.ts';
import { saveState } from './store/state.ts';

/** State that is rescued from a run's files is newer than any that the run sent, and final once its processes are gone. */
const RESCUED = 2 ** 30 + 1;

/**
 * The server's side of the protocol, for the agent of that name. Calling it directly is the in-process transport.
 * For an agent on HTTPS, `checkToken` throws once its token no longer holds.
 */
export function createAgentApi(
  context: DatabaseContext,
  agent: string,
  checkToken?: () => Promise<unknown>,
): AgentApi {
  const { prisma } = context.db;
  return {
    register: (process) => serve(() => registerProcess(context.db, agent, registration.parse(process))),
    claim: (request, signal) =>
      serve(() => claimRun(context, agent, claimRequest.parse(request), signal, checkToken)),
    findFinished: (ids) => serve(() => findFinished(prisma, agent, keptIds.parse(ids))),
    recover: (found) => serve(() => recover(context, agent, recovery.parse(found))),
    forRun: (token) => createRunApi(context, token),
  };
}

/** What is another agent's never counts as finished. Its files may hold state that only that agent can hand in. */
async function findFinished(
  queries: Queries,
  agent: string,
  { runs, environments }: KeptIds,
): Promise<KeptIds> {
  const open = await queries.run.findMany({
    where: { id: { in: runs }, OR: [{ status: { in: ['queued', 'running'] } }, { agent: { not: agent } }] },
    select: { id: true },
  });
  const live = await queries.environment.findMany({
    where: { id: { in: environments }, OR: [{ endedAt: null }, { runs: { none: { agent } } }] },
    select: { id: true },
  });
  const inUse = new Set([...open, ...live].map(({ id }) => id));
  return {
    runs: runs.filter((id) => !inUse.has(id)),
    environments: environments.filter((id) => !inUse.has(id)),
  };
}

async function recover(context: DatabaseContext, agent: string, found: Recovery): Promise<void> {
  const { prisma } = context.db;
  const { runId: id, state, processesStopped } = found;
  const run = await prisma.run.findUnique({
    where: { id },
    select: { agent: true, environmentId: true, grainKey: true },
  });
  // A restored database may not know the run.
  if (!run) return;
  const { environmentId, grainKey } = run;
  // An agent that has taken over another's data directory finds its files when it runs the same grain.
  const isOwn =
    run.agent === agent ||
    (await prisma.run.count({ where: { environmentId, grainKey, agent, status: 'running' } })) > 0;
  if (!isOwn)
    throw new Refusal('forbidden', { code: 'run_not_held', message: `The run ${id} is another agent's.` });

  if (state !== undefined)
    await saveState(context, id, { state, sequence: RESCUED + Number(processesStopped) });
  if (!processesStopped) return;
  // A retry may then start at once, without waiting for the kill timeout.
  const { count } = await prisma.run.updateMany({
    where: { id, stoppedBy: { not: null } },
    data: { stoppedBy: null },
  });
  if (count > 0) await notify(prisma, `queue:${agent}`);
}
