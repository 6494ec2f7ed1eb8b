import { isDeepStrictEqual } from 'node:util';
import type { Queries } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { unseal } from '../../environments/model/sealed.ts';
import { CURRENT_GRAINS } from '../../environments/store/grains.ts';
import { openValueStore } from '../../environments/store/large-values.ts';
import { SINCE_DESTROY } from '../../environments/store/runs.ts';
import { KEPT_ELSEWHERE } from '../../grains/terraform/state.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { type StateClaim } from '../../protocol/messages.ts';
import type { HeldRun } from './leases.ts';

type ClaimingRun = HeldRun & { modulePath?: string };

/** Replaces the grain's claim. One that it already holds stays good when a shared claim joins it. */
export async function claimState(
  context: DatabaseContext,
  run: ClaimingRun,
  claim: StateClaim,
): Promise<void> {
  const { prisma } = context.db;
  const { keys } = claim;
  const where = { environmentId: run.environmentId, key: run.grainKey };
  const isHeld = (await prisma.grain.count({ where: { ...where, stateKeys: { hasSome: keys } } })) > 0;
  if (!isHeld) await checkUnclaimedStates(context, run, claim);

  await prisma.$transaction(async (tx) => {
    for (const key of keys.toSorted())
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${key}, 0))`;
    const rival = isHeld || claim.isShared ? undefined : await findRival(tx, run, keys);
    if (rival) throw stateInUse(rival, run);
    if ((await tx.run.count({ where: { id: run.id, status: 'running' } })) > 0)
      await tx.grain.updateMany({ where, data: { stateKeys: keys } });
  });
}

/** A claim lapses when its grain is destroyed or its environment ends, and no process of it may still be at work. */
async function findRival(tx: Queries, run: ClaimingRun, keys: string[]): Promise<StateUser | undefined> {
  const [rival] = await tx.$queryRaw<StateUser[]>`
    SELECT e.id AS "environmentId", g.path AS "grainPath", e.name AS "environmentName", e.space_id AS "spaceId"
    FROM ${CURRENT_GRAINS} g JOIN environments e ON e.id = g.environment_id
    WHERE g.state_keys && ${keys}::text[] AND (e.id, g.key) <> (${run.environmentId}, ${run.grainKey})
      AND ((e.ended_at IS NULL AND g.status <> 'destroyed') OR EXISTS (
        SELECT FROM runs r WHERE r.environment_id = e.id AND r.grain_key = g.key
          AND (r.status = 'running' OR r.stopped_by > clock_timestamp())))
    ORDER BY e.started_at LIMIT 1`;
  return rival;
}

/** A grain that keeps its Terraform state in a backend. */
export interface StateUser {
  spaceId: number;
  environmentId: string;
  environmentName: string;
  grainPath: string;
}

const HINTS = {
  deploy:
    'Give each its own state with "backend" in the blueprint, or end the other first. If they are meant to use one state, set "shared-state: true".',
  destroy: 'Release this environment. Ending the other one destroys what the state holds.',
};

export function stateInUse(user: StateUser, run: ClaimingRun): Refusal {
  return new Refusal('conflict', {
    code: 'state_in_use',
    message: `The module's backend holds the state of ${describeUser(user, run)}, so nothing was changed.`,
    hint: HINTS[run.phase === 'destroy' ? 'destroy' : 'deploy'],
  });
}

/** A space learns nothing about another space's environments. */
function describeUser(user: StateUser, run: ClaimingRun): string {
  if (user.spaceId !== run.spaceId) return 'an environment in another space';
  if (user.environmentId === run.environmentId) return `this environment's grain "${user.grainPath}"`;
  return `the grain "${user.grainPath}" of the environment "${user.environmentName}" (${user.environmentId})`;
}

/** Spares reading real states in search of the short note that stands in for one. */
const LONGEST_SEALED_NOTE = 500;

/** A live grain that has applied to a backend and has no claim, as those from before claims were kept. */
interface UnclaimedGrain extends StateUser {
  hasSucceeded: boolean;
  outputs: JsonObject;
  modulePath: string | undefined;
}

const STATE_MISSING = {
  code: 'state_missing',
  message:
    'The grain has been deployed, and the backend that its module names has no state. Nothing was changed.',
  hint: "If an update changed the backend's address, update back to the earlier commit or inputs.",
};

/** Nothing records where such a grain's state is, so a state is recognised by its outputs or by its module. */
export async function checkUnclaimedStates(
  context: DatabaseContext,
  run: ClaimingRun,
  claim: StateClaim,
): Promise<void> {
  const { found } = claim;
  const grains = await listUnclaimed(context, found?.hasResources ? undefined : run.environmentId);
  const own = grains.find(
    (grain) => grain.environmentId === run.environmentId && grain.grainPath === run.grainPath,
  );
  if (own?.hasSucceeded && !found) throw new Refusal('conflict', STATE_MISSING);
  if (claim.isShared || !found?.hasResources) return;

  const hasSameOutputs = (grain: UnclaimedGrain): boolean =>
    grain.hasSucceeded &&
    isDeepStrictEqual(withNumbersAsText(grain.outputs), withNumbersAsText(found.outputs));
  if (own && hasSameOutputs(own)) return;
  const rival =
    grains.find((grain) => hasSameOutputs(grain) && (!own || Object.keys(found.outputs).length > 0)) ??
    grains.find((grain) => !own && grain.modulePath === run.modulePath);
  if (rival) throw stateInUse(rival, run);
}

async function listUnclaimed(
  { db, keyring }: DatabaseContext,
  environmentId: string | undefined,
): Promise<UnclaimedGrain[]> {
  const rows = await db.prisma.$queryRaw<
    (StateUser & { hasSucceeded: boolean; result: string | null; shown: string; state: string })[]
  >`
    SELECT DISTINCT ON (e.started_at, e.id, g.key)
      e.space_id AS "spaceId", e.id AS "environmentId", e.name AS "environmentName", g.path AS "grainPath",
      r.status = 'succeeded' AS "hasSucceeded", g.result, g.shown, s.data AS state
    FROM environments e
    JOIN ${CURRENT_GRAINS} g ON g.environment_id = e.id
    JOIN runs r ON r.environment_id = e.id AND r.grain_key = g.key AND r.phase = 'deploy' AND ${SINCE_DESTROY}
    JOIN states s ON s.run_id = r.id AND octet_length(s.data) < ${LONGEST_SEALED_NOTE}
    WHERE e.ended_at IS NULL AND e.id = coalesce(${environmentId ?? null}, e.id)
      AND g.status <> 'destroyed' AND g.state_keys = '{}' AND g.shown IS NOT NULL
    ORDER BY e.started_at, e.id, g.key, "hasSucceeded" DESC`;
  const grains: UnclaimedGrain[] = [];
  for (const { result, shown, state, ...grain } of rows) {
    if (unseal(keyring, 'state', state) !== KEPT_ELSEWHERE) continue;
    const outputs = Object.entries(result === null ? {} : unseal(keyring, 'result', result).outputs);
    const { sources } = await openValueStore(db.prisma, keyring, grain.environmentId).open('shown', shown);
    grains.push({
      ...grain,
      outputs: Object.fromEntries(outputs.map(([name, { data }]) => [name, data])),
      modulePath: sources[0]?.path,
    });
  }
  return grains;
}

/** A grain from before claims has its long numbers as text. */
function withNumbersAsText(outputs: object): unknown {
  return JSON.parse(JSON.stringify(outputs));
}
