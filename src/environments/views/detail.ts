import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { findBlocked } from '../model/graph.ts';
import { type MaskedInputs, unseal } from '../model/sealed.ts';
import { secretsIn } from '../model/values.ts';
import { secretsAmong } from '../planning/prepare.ts';
import { readDetailRows } from '../store/detail.ts';
import { END_HELD } from '../store/holds.ts';
import { openValueStore } from '../store/large-values.ts';
import { aboutGrain, type EnvironmentView, headOf, notFound, viewEnvironment } from './environment.ts';
import { type GrainView, nestGrains, viewSources } from './grains.ts';
import { type RunView, viewRun } from './runs.ts';
import { explainWaits } from './waits.ts';

export interface EnvironmentDetail extends EnvironmentView {
  grains: GrainView[];
}

export async function readEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  id: string,
): Promise<EnvironmentDetail> {
  const rows = await readDetailRows(db, space.id, id);
  if (!rows) throw notFound(space, id);

  const { grains, runs: runRows, pins: pinRows, asking, tracked } = rows;
  const environment = viewEnvironment(keyring, rows.environment);
  const latest = new Map(tracked.map((each) => [each.key, each.latest]));
  const pins = new Map(
    pinRows.map((pin) => [`${String(pin.revision)} ${pin.key}`, { ...pin, latest: latest.get(pin.key) }]),
  );
  const runs = new Map(grains.map(({ path }) => [path, [] as RunView[]]));
  const waits = await explainWaits(db.prisma, runRows);
  for (const run of runRows) runs.get(run.grainPath)?.push(viewRun(run, waits.get(run.id)));
  const secretInputs = secretsIn({ inputs: unseal(keyring, 'inputs', rows.environment.inputs), params: {} });
  const values = openValueStore(db.prisma, keyring, id);
  const rendered = new Map<string, MaskedInputs>();
  for (const { path, shown } of grains)
    if (shown !== null) rendered.set(path, await values.open('shown', shown));
  const blocked = findBlocked(grains);
  const statusOf = ({ path, status, skipped }: (typeof grains)[number]): GrainView['status'] => {
    if (status === 'pending') return blocked.has(path) ? 'blocked' : status;
    if (asking.includes(path)) return 'awaiting';
    return skipped ? 'skipped' : status;
  };

  return {
    ...environment,
    owner: rows.owner ?? undefined,
    head: headOf(tracked, id),
    errors: [
      ...grains.flatMap(({ path, error }) =>
        error === null ? [] : [aboutGrain(path, JSON.parse(error) as Problem)],
      ),
      ...environment.errors,
    ],
    warnings: [
      ...environment.warnings,
      ...(rows.endHeld ? [END_HELD] : []),
      ...[...runs].flatMap(
        ([path, all]) => all.at(-1)?.warnings.map((warning) => aboutGrain(path, warning)) ?? [],
      ),
    ],
    grains: nestGrains(
      grains.map((grain) => {
        const { position, path, kind, dependsOn, revision } = grain;
        const { inputs = [], sources = [], secrets = [] } = rendered.get(path) ?? {};
        return {
          position,
          path,
          kind,
          status: statusOf(grain),
          dependsOn,
          inputs,
          sources: viewSources(
            { sources, secrets: secretsAmong(sources, [...secrets, ...secretInputs]) },
            (key) => pins.get(`${String(revision)} ${key}`),
          ),
          runs: runs.get(path) ?? [],
        };
      }),
    ),
  };
}
