import { createRouter } from '../../agents/routing.ts';
import type { Grain } from '../../db/generated/client.ts';
import { sendWrites } from '../lifecycle/held-writes.ts';
import { loadKnown } from '../lifecycle/load-known.ts';
import { columnsOf } from '../lifecycle/plan-columns.ts';
import { fitsLimit, sizeOfPlan, VALUES_TOO_LARGE } from '../lifecycle/value-limit.ts';
import { unseal } from '../model/sealed.ts';
import { readingOf } from '../model/values.ts';
import { planStart, type StartingGrain } from '../planning/plan-start.ts';
import { openApprovals } from '../store/approvals.ts';
import { findMissedParameters } from '../store/bindings.ts';
import type { Locked } from '../store/lock.ts';
import type { GraphRows } from '../store/steps.ts';
import type { Finished, Start } from './decide.ts';
import { type Planned, queueRuns } from './queue-runs.ts';

/** Large values are written as they come, so that few are in memory at once. */
const BATCH_CHARACTERS = 1024 * 1024;
/** How long the rendering may keep other requests waiting. */
const LONGEST_TURN_MS = 20;

type Row = Pick<Grain, 'path' | 'definition' | 'scope' | 'result' | 'fingerprint'> &
  Pick<Planned['grain'], 'failed' | 'earlierRuns' | 'deploys'>;

/**
 * Renders each grain, and queues its run or asks for its approvals. Returns the events of those that are over at once,
 * because they need no agent or cannot be rendered. `ahead` is how many of the environment's runs are already open.
 */
export async function startGrains(
  locked: Locked,
  rows: GraphRows,
  starts: Start[],
  ahead: number,
): Promise<Finished[]> {
  if (starts.length === 0) return [];
  const grains = await loadGrains(locked, starts);
  const known = await loadKnown(
    locked,
    grains.map(({ path, role }) => readingOf(path, role)),
  );
  const router = createRouter(locked.space, locked.space.agents);
  const missedBy = await findMissedParameters(locked);
  const finished: Finished[] = [];
  let batch: Planned[] = [];
  let characters = 0;
  let pausedAt = performance.now();

  for (const [index, grain] of grains.entries()) {
    let plan = planStart(grain, known, router);
    const size = sizeOfPlan(plan);
    const missed = plan.type === 'run' || plan.type === 'refused' ? missedBy(grain.path) : undefined;
    if (missed) plan = { type: 'refused', error: missed };
    else if (
      grain.phase === 'deploy' &&
      plan.type !== 'unchanged' &&
      !(await fitsLimit(locked, grain.path, size))
    )
      plan = { type: 'refused', error: VALUES_TOO_LARGE };
    batch.push({ grain, plan });
    if (plan.type !== 'refused') characters += size;

    const isFull = characters > BATCH_CHARACTERS;
    if (isFull || index === grains.length - 1) {
      finished.push(...(await store(locked, rows, batch, ahead + index + 1 - batch.length)));
      [batch, characters] = [[], 0];
    }
    if (isFull) {
      rows.save();
      await sendWrites(locked);
    }
    if (performance.now() - pausedAt > LONGEST_TURN_MS) {
      // The query also keeps Postgres from ending a transaction that seems idle.
      await locked.tx.$executeRaw`SELECT`;
      pausedAt = performance.now();
    }
  }
  return finished;
}

async function store(
  locked: Locked,
  rows: GraphRows,
  planned: Planned[],
  ahead: number,
): Promise<Finished[]> {
  for (const each of planned) rows.amend(each.grain.path, columnsOf(locked.keyring, each));
  await queueRuns(locked, planned, ahead);
  await openApprovals(
    locked,
    planned.flatMap(({ grain, plan }) =>
      plan.type === 'ask' ? plan.approvals.map((approval) => ({ ...approval, grainPath: grain.path })) : [],
    ),
  );
  return planned.flatMap(({ grain: { path, failed }, plan }): Finished[] => {
    if (plan.type === 'unchanged')
      return [{ type: 'finished', path, result: failed ? 'failed' : 'succeeded', started: false }];
    if (plan.type === 'done') return [{ type: 'finished', path, result: 'succeeded', started: true }];
    return plan.type === 'refused' ? [{ type: 'finished', path, result: 'failed', started: false }] : [];
  });
}

async function loadGrains(
  { tx, keyring, environment }: Locked,
  starts: Start[],
): Promise<Planned['grain'][]> {
  const byPath = new Map(starts.map((start) => [start.path, start]));
  const rows = await tx.$queryRaw<Row[]>`
    SELECT path, definition, scope, result, fingerprint, error IS NOT NULL AS failed,
      ARRAY(SELECT phase::text FROM runs WHERE environment_id = g.environment_id AND grain_path = g.path) AS "earlierRuns",
      (SELECT count(started_at)::int FROM runs
       WHERE environment_id = g.environment_id AND grain_path = g.path AND phase = 'deploy') AS deploys
    FROM grains g WHERE environment_id = ${environment.id} AND path = ANY (${[...byPath.keys()]}::text[])
    ORDER BY position`;
  return rows.flatMap((row) => {
    const start = byPath.get(row.path);
    if (!start) return [];
    const grain: StartingGrain = {
      ...start,
      deploys: row.deploys,
      role: unseal(keyring, 'definition', row.definition),
      scope: row.scope === null ? undefined : unseal(keyring, 'scope', row.scope),
      result: row.result === null ? undefined : unseal(keyring, 'result', row.result),
      fingerprint: row.fingerprint === null ? undefined : unseal(keyring, 'fingerprint', row.fingerprint),
    };
    return [{ ...grain, failed: row.failed, earlierRuns: row.earlierRuns }];
  });
}
