import { originKey } from '../../blueprint/source.ts';
import type { GrainStatus, Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import { type Shown, unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import { aboutGrain, type EnvironmentView, notFound, UNREAD, viewEnvironment } from './environment.ts';
import { RUN_COLUMNS, type RunView, viewRun } from './runs.ts';

export interface GrainView {
  position: number;
  path: string;
  kind: string;
  /** `blocked` is a pending grain that depends on a failed one. */
  status: GrainStatus | 'blocked';
  dependsOn: string[];
  inputs: Shown['inputs'];
  sources: { path: string; store?: string; branch?: string; commit?: string }[];
  runs: RunView[];
}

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
        },
      }),
    ],
    { isolationLevel: 'RepeatableRead' },
  );
  if (!row) throw notFound(space, id);

  const { grains, runs: runRows, pins: pinRows, ...own } = row;
  const environment = viewEnvironment(keyring, own);
  const pins = new Map(pinRows.map((pin) => [pin.key, pin]));
  const runs = new Map(grains.map(({ path }) => [path, [] as RunView[]]));
  for (const run of runRows) runs.get(run.grainPath)?.push(viewRun(run));
  const blocked = findBlocked(grains);

  return {
    ...environment,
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
    grains: grains.map(({ position, path, kind, status, dependsOn, shown: sealed }) => {
      const shown = sealed === null ? { inputs: [], sources: [] } : unseal(keyring, 'shown', sealed);
      return {
        position,
        path,
        kind,
        status: status === 'pending' && blocked.has(path) ? 'blocked' : status,
        dependsOn,
        inputs: shown.inputs,
        sources: shown.sources.map((source) => {
          const pin = pins.get(originKey(source));
          return {
            path: pin?.path ?? source.path,
            store: pin?.store,
            branch: pin?.branch ?? undefined,
            commit: pin?.commit,
          };
        }),
        runs: runs.get(path) ?? [],
      };
    }),
  };
}

function findBlocked(grains: { path: string; status: GrainStatus; dependents: string[] }[]): Set<string> {
  const dependents = new Map(grains.map((grain) => [grain.path, grain.dependents]));
  const blocked = new Set(
    grains.filter(({ status }) => status === 'failed' || status === 'cancelled').map(({ path }) => path),
  );
  // A Set's iterator also visits what is added on the way.
  for (const path of blocked) for (const dependent of dependents.get(path) ?? []) blocked.add(dependent);
  return blocked;
}
