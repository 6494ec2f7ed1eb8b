import { originKey } from '../blueprint/source.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { enqueue } from '../db/queue.ts';
import type { ServerContext } from '../environments/context.ts';
import { hasEnded } from '../environments/engine/decide.ts';
import { unseal } from '../environments/model/sealed.ts';
import { homeOf, pinSources } from '../environments/planning/pin-sources.ts';
import { jobFor } from '../environments/runs/jobs.ts';
import { withEnvironment } from '../environments/store/lock.ts';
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
  const run = await context.db.prisma.run.findUnique({
    where: { id: runId, status: 'queued', pinned: false },
    include: { environment: { include: { space: true, pins: true } } },
  });
  if (!run?.spec) return;
  const { environment, environmentId } = run;
  const { sources, secrets } = unseal(context.keyring, 'spec', run.spec);
  const held = new Set(environment.pins.map(({ key }) => key));

  try {
    const unpinned = sources.filter((source) => !held.has(originKey(source)));
    const pins = await pinSources(context.catalog, environment.space, unpinned, homeOf(environment));
    await withEnvironment(context, environmentId, async ({ tx, environment: { status } }) => {
      if (hasEnded(status)) return;
      // Another run may have pinned the same origin meanwhile. The first pin holds for both.
      await tx.pin.createMany({ data: pins.map((pin) => ({ ...pin, environmentId })), skipDuplicates: true });
      const main = await tx.pin.findFirst({ where: { environmentId, key: originKey(sources[0] ?? {}) } });
      await tx.run.updateMany({
        where: { id: runId, status: 'queued' },
        data: { pinned: true, commit: main?.commit },
      });
      await enqueue(tx, [jobFor({ ...run, pinned: true })]);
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
