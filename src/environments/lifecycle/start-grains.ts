import { createMasker } from '../../access/masking.ts';
import type { GrainDefinition } from '../../blueprint/model.ts';
import type { Scope } from '../../blueprint/scope.ts';
import { originKey } from '../../blueprint/source.ts';
import type { Prisma } from '../../db/generated/client.ts';
import { enqueue } from '../../db/queue.ts';
import type { Phase } from '../../grains/kind.ts';
import { maskProblem } from '../runs/mask-problem.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { DEFAULT_AGENT, loadRouter, type Router } from '../agents.ts';
import { newId } from '../ids.ts';
import { narrowScope, type PreparedRun, prepareRun, secretsIn, withOwnOutputs } from '../prepare.ts';
import { jobFor } from '../runs/jobs.ts';
import { seal, unseal, unsealOutputs } from '../sealed.ts';
import type { Finished } from './decide.ts';
import { loadScope } from './load-scope.ts';
import type { Locked } from './lock.ts';

interface Start {
  path: string;
  phase: Phase;
}

type Attempt =
  | { type: 'nothing_to_do' }
  | { type: 'refused'; error: Problem }
  | { type: 'run'; prepared: PreparedRun; agent: string; warnings: Problem[] };

/**
 * Renders each grain and queues its run. Returns the events of those that are over at once, because they have
 * nothing to do or cannot be rendered. `ahead` is how many of the environment's runs are already open.
 */
export async function startGrains(locked: Locked, starts: Start[], ahead: number): Promise<Finished[]> {
  const [first] = starts;
  if (!first) return [];
  const { tx, keyring, environment } = locked;
  const { phase } = first;
  const grains = await loadGrains(locked, starts, phase);
  const current = await loadScope(
    locked,
    phase === 'deploy' ? grains.map(({ definition }) => definition.reads) : [],
  );
  const router = await loadRouter(tx, locked.space);
  const pins = await tx.pin.findMany({
    where: { environmentId: environment.id },
    select: { key: true, commit: true },
  });
  const commits = new Map(pins.map(({ key, commit }) => [key, commit]));
  const inputSecrets = secretsIn(current.inputs);

  const finished: Finished[] = [];
  const runs: Prisma.RunCreateManyInput[] = [];
  const updates: GrainUpdate[] = [];
  for (const { path, definition, stored, outputs, attempts } of grains) {
    const scope = phase === 'destroy' && stored ? stored : narrowScope(current, definition.reads);
    const own = withOwnOutputs(scope, definition, phase === 'destroy' ? outputs : 'unknown');
    const attempt = tryToPrepare(definition, phase, own, router);
    const run = { id: newId(), environmentId: environment.id, grainPath: path, phase, attempt: attempts + 1 };

    if (attempt.type === 'nothing_to_do') {
      finished.push({ type: 'finished', path, result: 'succeeded', started: false });
    } else if (attempt.type === 'refused') {
      const error = JSON.stringify(maskProblem(createMasker(inputSecrets), attempt.error));
      runs.push({ ...run, agent: '', status: 'failed', error, finishedAt: new Date() });
      updates.push({ path, error });
      finished.push({ type: 'finished', path, result: 'failed', started: false });
    } else {
      const { spec, shown } = attempt.prepared;
      const pinned = spec.sources.map((source) => commits.get(originKey(source)));
      runs.push({
        ...run,
        agent: attempt.agent,
        commit: shown.sources.length > 0 ? pinned[0] : undefined,
        pinned: !pinned.includes(undefined),
        spec: seal(keyring, 'spec', { ...spec, secrets: [...spec.secrets, ...inputSecrets] }),
        warnings: JSON.stringify(attempt.warnings),
      });
      const kept = phase === 'deploy' && {
        scope: seal(keyring, 'scope', scope),
        shown: seal(keyring, 'shown', shown),
      };
      updates.push({ path, ...kept });
    }
  }

  await saveGrains(locked, updates);
  await tx.run.createMany({ data: runs });
  // A job's priority is its rank among its environment's runs, so a large environment cannot starve a small one.
  const queued = runs.filter((run) => run.status !== 'failed');
  await enqueue(
    tx,
    queued.map((run, index) => ({ ...jobFor(run), priority: ahead + index })),
  );
  return finished;
}

function tryToPrepare(definition: GrainDefinition, phase: Phase, scope: Scope, router: Router): Attempt {
  try {
    const prepared = prepareRun(definition, phase, scope);
    if (!prepared) return { type: 'nothing_to_do' };
    const routing = router(prepared.agent ?? DEFAULT_AGENT);
    if (routing.agent === undefined) return { type: 'refused', error: routing.error };
    return {
      type: 'run',
      prepared,
      agent: routing.agent,
      warnings: routing.warning ? [routing.warning] : [],
    };
  } catch (error) {
    // Even a fault of ours fails just this grain: rolling back would also lose the result that made it ready.
    const problem = error instanceof Refusal ? error.problems[0] : undefined;
    return { type: 'refused', error: problem ?? { code: 'internal_error', message: String(error) } };
  }
}

interface StoredGrain {
  path: string;
  definition: GrainDefinition;
  stored: Scope | undefined;
  outputs: ReturnType<typeof unsealOutputs>;
  attempts: number;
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
    stored: row.scope === null ? undefined : unseal(keyring, 'scope', row.scope),
    outputs: unsealOutputs(keyring, row.outputs),
    attempts: row.runs.length,
  }));
}

interface GrainUpdate {
  path: string;
  scope?: string;
  shown?: string;
  error?: string;
}

async function saveGrains({ tx, environment }: Locked, updates: GrainUpdate[]): Promise<void> {
  await tx.$executeRaw`
    UPDATE grains g SET scope = coalesce(u.scope, g.scope), shown = coalesce(u.shown, g.shown), error = u.error
    FROM json_to_recordset(${JSON.stringify(updates)}::json) AS u(path text, scope text, shown text, error text)
    WHERE g.environment_id = ${environment.id} AND g.path = u.path`;
}
