import { isDeepStrictEqual } from 'node:util';
import type { StateClaim } from '../../grains/run.ts';
import { KEPT_ELSEWHERE } from '../../grains/terraform/state.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import type { ClaimedRun } from './claim.ts';
import { stateInUse, type StateUser } from './state-in-use.ts';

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
export async function checkUnclaimedStates(store: Store, run: ClaimedRun, claim: StateClaim): Promise<void> {
  const { found } = claim;
  const grains = await listUnclaimed(store, found?.hasResources ? undefined : run.environmentId);
  const own = grains.find(
    (grain) => grain.environmentId === run.environmentId && grain.grainPath === run.grain,
  );
  if (own?.hasSucceeded && !found) throw new Refusal('conflict', STATE_MISSING);
  if (claim.isShared || !found?.hasResources) return;

  const hasSameOutputs = (grain: UnclaimedGrain): boolean =>
    grain.hasSucceeded &&
    isDeepStrictEqual(withNumbersAsText(grain.outputs), withNumbersAsText(found.outputs));
  if (own && hasSameOutputs(own)) return;
  const rival =
    grains.find((grain) => hasSameOutputs(grain) && (!own || Object.keys(found.outputs).length > 0)) ??
    grains.find((grain) => !own && grain.modulePath === run.spec.sources[0]?.path);
  if (rival) throw stateInUse(rival, run);
}

async function listUnclaimed(
  { db, keyring }: Store,
  environmentId: string | undefined,
): Promise<UnclaimedGrain[]> {
  const rows = await db.prisma.$queryRaw<
    (StateUser & { hasSucceeded: boolean; result: string | null; shown: string; state: string })[]
  >`
    SELECT DISTINCT ON (e.started_at, e.id, g.path)
      e.space_id AS "spaceId", e.id AS "environmentId", e.name AS "environmentName", g.path AS "grainPath",
      r.status = 'succeeded' AS "hasSucceeded", g.result, g.shown, s.data AS state
    FROM environments e
    JOIN grains g ON g.environment_id = e.id
    JOIN runs r ON r.environment_id = e.id AND r.grain_path = g.path AND r.phase = 'deploy'
    JOIN states s ON s.run_id = r.id AND octet_length(s.data) < ${LONGEST_SEALED_NOTE}
    WHERE e.ended_at IS NULL AND e.id = coalesce(${environmentId ?? null}, e.id)
      AND g.status <> 'destroyed' AND g.state_keys = '{}' AND g.shown IS NOT NULL
    ORDER BY e.started_at, e.id, g.path, "hasSucceeded" DESC`;
  return rows.flatMap(({ result, shown, state, ...grain }) => {
    if (unseal(keyring, 'state', state) !== KEPT_ELSEWHERE) return [];
    const outputs = Object.entries(result === null ? {} : unseal(keyring, 'result', result).outputs);
    return {
      ...grain,
      outputs: Object.fromEntries(outputs.map(([name, { data }]) => [name, data])),
      modulePath: unseal(keyring, 'shown', shown).sources[0]?.path,
    };
  });
}

/** A grain from before claims has its long numbers as text. */
function withNumbersAsText(outputs: object): unknown {
  return JSON.parse(JSON.stringify(outputs));
}
