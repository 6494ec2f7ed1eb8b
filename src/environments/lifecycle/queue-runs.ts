import { originKey } from '../../blueprint/source.ts';
import type { Prisma, RunPhase } from '../../db/generated/client.ts';
import { enqueue } from '../../db/queue.ts';
import { newId } from '../ids.ts';
import { jobFor } from '../runs/jobs.ts';
import { seal } from '../sealed.ts';
import type { Locked } from './lock.ts';
import type { StartingGrain, StartPlan } from './plan-start.ts';

export interface Planned {
  grain: StartingGrain & { earlierRuns: RunPhase[] };
  plan: StartPlan;
}

/** Stores a run for each grain that needs an agent, and a failed one for each that could not be rendered. */
export async function queueRuns(
  { tx, keyring, environment }: Locked,
  planned: Planned[],
  ahead: number,
): Promise<void> {
  if (!planned.some(({ plan }) => plan.type === 'run' || plan.type === 'refused')) return;
  const environmentId = environment.id;
  const pins = await tx.pin.findMany({ where: { environmentId }, select: { key: true, commit: true } });
  const commits = new Map(pins.map(({ key, commit }) => [key, commit]));

  const runs = planned.flatMap(({ grain, plan }): Prisma.RunCreateManyInput[] => {
    const phase = plan.type === 'run' ? plan.phase : grain.phase;
    const attempt = grain.earlierRuns.filter((earlier) => earlier === phase).length + 1;
    const run = { id: newId(), environmentId, grainPath: grain.path, phase, attempt };
    if (plan.type === 'refused')
      return [
        { ...run, agent: '', status: 'failed', error: JSON.stringify(plan.error), finishedAt: new Date() },
      ];
    if (plan.type !== 'run') return [];
    const pinned = plan.spec.sources.map((source) => commits.get(originKey(source)));
    return [
      {
        ...run,
        agent: plan.agent,
        commit: plan.shown.sources.length > 0 ? pinned[0] : undefined,
        pinned: !pinned.includes(undefined),
        spec: seal(keyring, 'spec', plan.spec),
        warnings: JSON.stringify(plan.warnings),
      },
    ];
  });
  await tx.run.createMany({ data: runs });
  // A job's priority is its rank among its environment's runs, so a large environment cannot starve a small one.
  const queued = runs.filter((run) => run.status !== 'failed');
  await enqueue(
    tx,
    queued.map((run, index) => ({ ...jobFor(run), priority: ahead + index })),
  );
}
