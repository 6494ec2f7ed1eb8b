import { pinKey } from '../blueprint/source.ts';
import type { Queries } from '../db/database.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { enqueue, jobKey, waitingJobKeys } from '../db/queue.ts';
import type { ServerContext } from '../environments/context.ts';
import { homeOf, pinSources } from '../environments/planning/pin-sources.ts';
import { hasEnded } from '../environments/status.ts';
import { openValueStore } from '../environments/store/large-values.ts';
import { withEnvironment } from '../environments/store/lock.ts';
import { addPins, loadPins, loadRevision } from '../environments/store/revisions.ts';
import { PIN_TASK } from '../environments/store/runs.ts';
import { createMasker } from '../masking/masker.ts';
import { maskProblem } from '../masking/problems.ts';
import { problemOf } from '../problem.ts';
import { closeRun } from './close.ts';

/** The sweep gives a run a new job while it waits for a slow host. */
const underWay = new Set<string>();

/** Pins the sources of a queued run that were built from grains' outputs, then hands the run to its agent. */
export async function pinLateSources(context: ServerContext, runId: string): Promise<void> {
  if (underWay.has(runId)) return;
  underWay.add(runId);
  await pinAndQueue(context, runId).finally(() => underWay.delete(runId));
}

async function pinAndQueue(context: ServerContext, runId: string): Promise<void> {
  const { db, keyring, catalog } = context;
  const run = await db.prisma.run.findUnique({
    where: { id: runId, status: 'queued', pinned: false },
    include: { environment: { include: { space: true } } },
  });
  if (!run?.spec) return;
  const { environment, environmentId, revision } = run;
  const { sources, secrets } = await openValueStore(db.prisma, keyring, environmentId).open('spec', run.spec);
  const held = new Set((await loadPins(db.prisma, keyring, environmentId, [revision])).map(({ key }) => key));
  const home = homeOf(environment, await loadRevision(db.prisma, environmentId, revision));

  try {
    const unpinned = sources.filter((source) => !held.has(pinKey(source)));
    const pins = await pinSources(catalog, environment.space, unpinned, { home });
    await withEnvironment(context, environmentId, async (locked) => {
      const { tx, topics } = locked;
      if (hasEnded(locked.environment.status)) return;
      // Another run may have pinned the same origin meanwhile. The first pin holds for both.
      await addPins(locked, revision, pins, secrets);
      const main = await tx.pin.findFirst({
        where: { environmentId, revision, key: pinKey(sources[0] ?? {}) },
      });
      await tx.run.updateMany({
        where: { id: runId, status: 'queued' },
        data: { pinned: true, commit: main?.commit },
      });
      topics.push(`queue:${run.agent}`);
    });
  } catch (error) {
    if (isDatabaseUnavailable(error)) throw error;
    const problem = problemOf(error);
    await closeRun(context, run, 'queued', {
      status: 'failed',
      error: maskProblem(createMasker(secrets), problem),
    });
  }
}

/** Gives a new job to each run whose job went down with a server. */
export async function replaceLostJobs(queries: Queries): Promise<void> {
  const runs = await queries.run.findMany({
    where: { status: 'queued', pinned: false, environment: { runsHeld: false } },
    select: { id: true },
  });
  if (runs.length === 0) return;
  const waiting = await waitingJobKeys(queries);
  await enqueue(
    queries,
    runs.map(({ id }) => ({ task: PIN_TASK, id })).filter((job) => !waiting.has(jobKey(job))),
  );
}
