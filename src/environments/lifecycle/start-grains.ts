import { originKey } from '../../blueprint/source.ts';
import type { Prisma } from '../../db/generated/client.ts';
import { enqueue } from '../../db/queue.ts';
import type { Phase } from '../../grains/kind.ts';
import { loadRouter } from '../agents.ts';
import { newId } from '../ids.ts';
import { jobFor } from '../runs/jobs.ts';
import { seal, unseal, unsealOutputs } from '../sealed.ts';
import type { Finished } from './decide.ts';
import { loadScope } from './load-scope.ts';
import type { Locked } from './lock.ts';
import { planStart, type StartPlan, type StoredGrain } from './plan-start.ts';

interface Start {
  path: string;
  phase: Phase;
}

interface Planned {
  grain: StoredGrain;
  plan: StartPlan;
}

/**
 * Renders each grain and queues its run. Returns the events of those that are over at once, because they have
 * nothing to do or cannot be rendered. `ahead` is how many of the environment's runs are already open.
 */
export async function startGrains(locked: Locked, starts: Start[], ahead: number): Promise<Finished[]> {
  const phase = starts[0]?.phase;
  if (!phase) return [];
  const grains = await loadGrains(locked, starts, phase);
  const reads = grains.map(({ definition: { reads } }) =>
    phase === 'deploy' ? reads : { ...reads, grains: [] },
  );
  const current = await loadScope(locked, reads);
  const router = await loadRouter(locked.tx, locked.space);
  const planned = grains.map((grain) => ({ grain, plan: planStart(grain, phase, current, router) }));

  await saveGrains(locked, planned, phase);
  await saveRuns(locked, planned, phase, ahead);
  return planned.flatMap(({ grain: { path }, plan }) =>
    plan.type === 'run'
      ? []
      : [
          {
            type: 'finished',
            path,
            result: plan.type === 'refused' ? 'failed' : 'succeeded',
            started: false,
          },
        ],
  );
}

async function loadGrains(
  { tx, keyring, environment }: Locked,
  starts: Start[],
  phase: Phase,
): Promise<StoredGrain[]> {
  const rows = await tx.grain.findMany({
    where: { environmentId: environment.id, path: { in: starts.map(({ path }) => path) } },
    select: {
      path: true,
      definition: true,
      scope: true,
      outputs: true,
      runs: { where: { phase }, select: { id: true } },
    },
    orderBy: { position: 'asc' },
  });
  return rows.map((row) => ({
    path: row.path,
    definition: unseal(keyring, 'definition', row.definition),
    scope: row.scope === null ? undefined : unseal(keyring, 'scope', row.scope),
    outputs: unsealOutputs(keyring, row.outputs),
    attempts: row.runs.length,
  }));
}

async function saveGrains(
  { tx, keyring, environment }: Locked,
  planned: Planned[],
  phase: Phase,
): Promise<void> {
  const updates = planned.map(({ grain: { path }, plan }) => ({
    path,
    ...(plan.type === 'refused' && { error: JSON.stringify(plan.error) }),
    ...(plan.type === 'run' &&
      phase === 'deploy' && {
        scope: seal(keyring, 'scope', plan.scope),
        shown: seal(keyring, 'shown', plan.shown),
      }),
  }));
  await tx.$executeRaw`
    UPDATE grains g SET scope = coalesce(u.scope, g.scope), shown = coalesce(u.shown, g.shown), error = u.error
    FROM json_to_recordset(${JSON.stringify(updates)}::json) AS u(path text, scope text, shown text, error text)
    WHERE g.environment_id = ${environment.id} AND g.path = u.path`;
}

async function saveRuns(
  { tx, keyring, environment }: Locked,
  planned: Planned[],
  phase: Phase,
  ahead: number,
): Promise<void> {
  if (planned.every(({ plan }) => plan.type === 'nothing_to_do')) return;
  const environmentId = environment.id;
  const pins = await tx.pin.findMany({ where: { environmentId }, select: { key: true, commit: true } });
  const commits = new Map(pins.map(({ key, commit }) => [key, commit]));

  const runs = planned.flatMap(({ grain, plan }): Prisma.RunCreateManyInput[] => {
    const run = { id: newId(), environmentId, grainPath: grain.path, phase, attempt: grain.attempts + 1 };
    if (plan.type === 'nothing_to_do') return [];
    if (plan.type === 'refused')
      return [
        { ...run, agent: '', status: 'failed', error: JSON.stringify(plan.error), finishedAt: new Date() },
      ];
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
