import { createMasker } from '../../access/masking.ts';
import { originKey } from '../../blueprint/source.ts';
import { isDatabaseAway } from '../../db/errors.ts';
import { enqueue } from '../../db/queue.ts';
import { problemOf } from '../../problem.ts';
import { hasEnded } from '../lifecycle/decide.ts';
import { withEnvironment } from '../lifecycle/lock.ts';
import { homeOf, pinSources } from '../pin-sources.ts';
import { unseal } from '../sealed.ts';
import type { Yard } from '../yard.ts';
import { closeRun } from './close.ts';
import { jobFor } from './jobs.ts';
import { maskProblem } from './mask-problem.ts';

/** The sweep gives a run a new job while it waits for a slow host. */
const underWay = new Set<string>();

/** Pins the sources of a queued run that were built from grains' outputs, then hands the run to its agent. */
export async function pinLateSources(yard: Yard, runId: string): Promise<void> {
  if (underWay.has(runId)) return;
  underWay.add(runId);
  await pinAndQueue(yard, runId).finally(() => underWay.delete(runId));
}

async function pinAndQueue(yard: Yard, runId: string): Promise<void> {
  const run = await yard.db.prisma.run.findUnique({
    where: { id: runId, status: 'queued', pinned: false },
    include: { environment: { include: { space: true, pins: true } } },
  });
  if (!run?.spec) return;
  const { environment, environmentId } = run;
  const { sources, secrets } = unseal(yard.keyring, 'spec', run.spec);
  const held = new Set(environment.pins.map(({ key }) => key));

  try {
    const unpinned = sources.filter((source) => !held.has(originKey(source)));
    const pins = await pinSources(yard.catalog, environment.space, unpinned, homeOf(environment));
    await withEnvironment(yard, environmentId, async ({ tx, environment: { status } }) => {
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
    if (isDatabaseAway(error)) throw error;
    const problem = problemOf(error);
    await closeRun(yard, run, 'queued', {
      status: 'failed',
      error: maskProblem(createMasker(secrets), problem),
    });
  }
}
