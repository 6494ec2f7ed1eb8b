import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import { explainWaits } from '../agents/waiting.ts';
import { unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import { driftOf, findTracked } from './drift.ts';
import { aboutGrain, type EnvironmentView, notFound, UNREAD, viewEnvironment } from './environment.ts';
import { findBlocked, type GrainView, nestGrains, viewSource } from './grains.ts';
import { findOwners } from './owners.ts';
import { RUN_COLUMNS, type RunView, viewRun } from './runs.ts';

export interface EnvironmentDetail extends EnvironmentView {
  grains: GrainView[];
}

const GRAIN_COLUMNS = {
  position: true,
  path: true,
  kind: true,
  status: true,
  dependsOn: true,
  dependents: true,
  skipped: true,
  shown: true,
  error: true,
} as const;

export async function readEnvironment(
  { db, keyring }: Store,
  space: Space,
  id: string,
): Promise<EnvironmentDetail> {
  // Prisma reads each relation with its own statement; one snapshot keeps them consistent.
  const [row] = await db.prisma.$transaction(
    [
      db.prisma.environment.findUnique({
        where: { id, spaceId: space.id },
        omit: UNREAD,
        include: {
          grains: { select: GRAIN_COLUMNS, orderBy: { position: 'asc' } },
          runs: { select: RUN_COLUMNS, orderBy: { serial: 'asc' } },
          pins: true,
          approvals: { where: { status: 'pending' }, select: { grainPath: true } },
        },
      }),
    ],
    { isolationLevel: 'RepeatableRead' },
  );
  if (!row) throw notFound(space, id);

  const { grains, runs: runRows, pins: pinRows, approvals, ...own } = row;
  const environment = viewEnvironment(keyring, own);
  const tracked = await findTracked(db.prisma, [id]);
  const ownerOf = await findOwners(db.prisma, [own]);
  const latest = new Map(tracked.map((each) => [each.key, each.latest]));
  const pins = new Map(pinRows.map((pin) => [pin.key, { ...pin, latest: latest.get(pin.key) }]));
  const runs = new Map(grains.map(({ path }) => [path, [] as RunView[]]));
  const waits = await explainWaits(db.prisma, runRows);
  for (const run of runRows) runs.get(run.grainPath)?.push(viewRun(run, waits.get(run.id)));
  const blocked = findBlocked(grains);
  const statusOf = ({ path, status, skipped }: (typeof grains)[number]): GrainView['status'] => {
    if (status === 'pending') return blocked.has(path) ? 'blocked' : status;
    if (approvals.some(({ grainPath }) => grainPath === path)) return 'awaiting';
    return skipped ? 'skipped' : status;
  };

  return {
    ...environment,
    owner: ownerOf(own.ownerEmail),
    drift: driftOf(tracked, id),
    errors: [
      ...grains.flatMap(({ path, error }) =>
        error === null ? [] : [aboutGrain(path, JSON.parse(error) as Problem)],
      ),
      ...environment.errors,
    ],
    warnings: [
      ...environment.warnings,
      ...[...runs].flatMap(
        ([path, all]) => all.at(-1)?.warnings.map((warning) => aboutGrain(path, warning)) ?? [],
      ),
    ],
    grains: nestGrains(
      grains.map((grain) => {
        const { position, path, kind, dependsOn, shown: sealed } = grain;
        const shown = sealed === null ? { inputs: [], sources: [] } : unseal(keyring, 'shown', sealed);
        return {
          position,
          path,
          kind,
          status: statusOf(grain),
          dependsOn,
          inputs: shown.inputs,
          sources: shown.sources.map((source) => viewSource(source, pins)),
          runs: runs.get(path) ?? [],
        };
      }),
    ),
  };
}
