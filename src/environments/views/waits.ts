import { listProcesses, type LiveProcess } from '../../agents/processes.ts';
import type { Queries } from '../../db/database.ts';
import { executedKind } from '../../grains/kinds.ts';
import type { Problem } from '../../problem.ts';
import { RUNS_HELD } from '../store/holds.ts';
import { loadQueuedRuns, type QueuedRun } from '../store/runs.ts';

/** Why each queued run waits, by its id. One that is about to start has no reason. */
export async function explainWaits(
  queries: Queries,
  runs: { id: string; status: string }[],
): Promise<Map<string, Problem | undefined>> {
  const ids = runs.filter(({ status }) => status === 'queued').map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const queued = await loadQueuedRuns(queries, ids);
  const processes = await listProcesses(queries);
  return new Map(queued.map((run) => [run.id, explainWait(run, processes)]));
}

type Capacity = Pick<LiveProcess, 'agent' | 'draining' | 'missingKinds' | 'slots' | 'busy'>;

/** What a person must fix comes before what passes by itself. */
export function explainWait(run: QueuedRun, processes: Capacity[]): Problem | undefined {
  const { agent, needs } = run;
  const named = processes.filter((each) => each.agent === agent);
  const taking = named.filter(({ draining }) => !draining);
  const able = taking.filter(({ missingKinds }) => needs === null || !missingKinds.includes(needs));

  if (run.isHeld) return RUNS_HELD;
  if (taking.length === 0) return describeAbsence(agent, named.length > 0);
  if (able.length === 0 && needs !== null) {
    const programs = executedKind(needs).tools.map((group) =>
      group.map(({ program }) => program).join(' or '),
    );
    return {
      code: 'tool_missing',
      message: `The agent "${agent}" has no ${programs.join(', or no ')}.`,
      hint: "Install it in a folder on the agent's PATH. The agent notices without a restart.",
    };
  }
  if (!run.pinned) return { code: 'fetching_source', message: 'A server is fetching its source.' };
  if (run.notBefore)
    return {
      code: 'retry_back_off',
      message: `This retry starts at ${run.notBefore.toISOString()} at the earliest.`,
    };
  if (run.awaitsStop)
    return {
      code: 'interrupted_run_stopping',
      message: 'The processes of an interrupted run may still be at work, and are given time to end.',
    };
  if (able.some(({ busy, slots }) => busy < slots)) return undefined;
  return {
    code: 'slots_full',
    message: `Every slot of the agent "${agent}" that could take it is busy.`,
    hint: 'For more slots, raise its --concurrency or start another process with its name.',
  };
}

export function describeAbsence(agent: string, isDraining: boolean): Problem {
  const hint = `Start "grainyard agent" with the token of "${agent}", or with that --name.`;
  return isDraining
    ? { code: 'agent_draining', message: `The agent "${agent}" is stopping, and takes no more runs.`, hint }
    : { code: 'agent_not_connected', message: `No agent named "${agent}" is connected.`, hint };
}
