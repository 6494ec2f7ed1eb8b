import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { findBlocked } from '../model/graph.ts';
import { readDrift } from '../model/operations.ts';
import { type MaskedInputs, unseal } from '../model/sealed.ts';
import { secretsIn } from '../model/values.ts';
import { secretsAmong } from '../planning/prepare.ts';
import { latestEnd } from '../planning/schedule.ts';
import { readDetailRows } from '../store/detail.ts';
import { END_HELD } from '../store/holds.ts';
import { openValueStore } from '../store/large-values.ts';
import { aboutGrain, type EnvironmentView, headOf, notFound, viewEnvironment } from './environment.ts';
import { type GrainView, nestGrains, viewSources } from './grains.ts';
import { type RunView, viewRun } from './runs.ts';
import { viewReferences } from './sharing.ts';
import { explainWaits } from './waits.ts';

export interface EnvironmentDetail extends EnvironmentView {
  grains: GrainView[];
  /** The last event that this reading includes. */
  lastEventId: string;
  /** From its blueprint's policy as it is now. */
  extension: { defaultExtend: string | null; maxDuration: string | null; latestEnd?: Date };
}

const OUT_OF_DATE: Problem = {
  code: 'out_of_date',
  message:
    'Its last run had a limit or tags, so some of its hosts or tasks may not be as the environment shows.',
  hint: 'The next full update or reconcile runs it again.',
};

const KEPT_PAST_END: Problem = {
  code: 'protected_past_end',
  message: 'Its scheduled end has passed, and only its protection keeps it.',
  hint: 'Extend it before you turn protection off, or it ends at once.',
};

const END_WAITS: Problem = {
  code: 'end_waits_for_users',
  message: 'Its scheduled end has passed. It ends once no other environment uses it, and takes no new users.',
  hint: 'Extend it to keep it.',
};

function explainKeptPastEnd({ isProtected, scheduledEndAt, userCount }: EnvironmentView): Problem[] {
  if (scheduledEndAt === null || scheduledEndAt >= new Date()) return [];
  return isProtected ? [KEPT_PAST_END] : userCount > 0 ? [END_WAITS] : [];
}

export async function readEnvironment(
  { db, keyring }: DatabaseContext,
  space: Space,
  id: string,
): Promise<EnvironmentDetail> {
  const rows = await readDetailRows(db, space.id, id);
  if (!rows) throw notFound(space, id);

  const { grains, runs: runRows, pins: pinRows, asking, tracked } = rows;
  const references = await viewReferences({ db, keyring }, [rows.environment]);
  const environment = viewEnvironment(keyring, rows.environment, grains, references.get(id));
  const latest = new Map(tracked.map((each) => [each.key, each.latest]));
  const pins = new Map(
    pinRows.map((pin) => [`${String(pin.revision)} ${pin.key}`, { ...pin, latest: latest.get(pin.key) }]),
  );
  const runs = new Map(grains.map(({ key }) => [key, [] as RunView[]]));
  const waits = await explainWaits(db.prisma, runRows);
  for (const run of runRows) runs.get(run.grainKey)?.push(viewRun(run, waits.get(run.id)));
  const secretInputs = secretsIn({ inputs: unseal(keyring, 'inputs', rows.environment.inputs), params: {} });
  const values = openValueStore(db.prisma, keyring, id);
  const rendered = new Map<string, MaskedInputs>();
  for (const { key, shown } of grains)
    if (shown !== null) rendered.set(key, await values.open('shown', shown));
  const blocked = findBlocked(grains);
  const leaving = grains.filter(({ isListed }) => !isListed);
  const paths = new Map(grains.map(({ key, path }) => [key, path]));
  // While a grain is replaced by one of another kind, its path shows the old one until that has gone.
  const isShown = (grain: (typeof grains)[number]): boolean =>
    grain.isListed
      ? !leaving.some(
          (old) => old.path === grain.path && old.status !== 'destroyed' && grain.status === 'pending',
        )
      : !(
          grain.status === 'destroyed' && grains.some((other) => other.isListed && other.path === grain.path)
        );
  const statusOf = ({ key, status, skipped }: (typeof grains)[number]): GrainView['status'] => {
    if (status === 'pending') return blocked.has(key) ? 'blocked' : status;
    if (asking.includes(key)) return 'awaiting';
    return skipped ? 'skipped' : status;
  };
  const { defaultExtend = null, maxDuration = null } = rows.policy ?? {};

  return {
    ...environment,
    lastEventId: rows.lastEventId,
    extension: { defaultExtend, maxDuration, latestEnd: latestEnd(environment.startedAt, maxDuration) },
    owner: rows.owner ?? undefined,
    file: rows.file ?? undefined,
    head: headOf(tracked, id),
    warnings: [
      ...environment.warnings,
      ...(rows.endHeld ? [END_HELD] : []),
      ...explainKeptPastEnd(environment),
      ...grains.flatMap(({ key, path, isOutOfDate }) =>
        [...(runs.get(key)?.at(-1)?.warnings ?? []), ...(isOutOfDate ? [OUT_OF_DATE] : [])].map((warning) =>
          aboutGrain(path, warning),
        ),
      ),
    ],
    grains: nestGrains(
      grains.filter(isShown).map((grain) => {
        const { key: grainKey, position, path, kind, revision } = grain;
        const { inputs = [], sources = [], secrets = [] } = rendered.get(grainKey) ?? {};
        return {
          position,
          path,
          kind,
          status: statusOf(grain),
          dependsOn: grain.dependsOn.flatMap((other) => paths.get(other) ?? []),
          drift: environment.endedAt ? undefined : readDrift(grain.drift),
          inputs,
          sources: viewSources(
            { sources, secrets: secretsAmong(sources, [...secrets, ...secretInputs]) },
            (key) => pins.get(`${String(revision)} ${key}`),
          ),
          runs: runs.get(grainKey) ?? [],
        };
      }),
    ),
  };
}
