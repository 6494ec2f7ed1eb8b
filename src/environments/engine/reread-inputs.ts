import { loadParameters } from '../../access/parameters.ts';
import { isSameValue, type Scope, type Values } from '../../blueprint/scope.ts';
import type { Grain } from '../../db/generated/client.ts';
import { stringifyStored } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { asDeployed, type GrainScope } from '../lifecycle/grain-scope.ts';
import { enclosingEntry, type NodeDefinition } from '../model/graph.ts';
import { seal, unseal } from '../model/sealed.ts';
import { withRotatedParameters } from '../model/values.ts';
import { planEntry } from '../planning/plan-start.ts';
import { rendererFor } from '../planning/prepare.ts';
import type { Locked } from '../store/lock.ts';

/** What an update after a failed teardown gives. */
export interface Corrections {
  inputs?: Values;
  /** Grains' own inputs, by path. */
  grains?: ReadonlyMap<string, JsonObject>;
}

/**
 * Destroy reads the values that deploy stored. This carries what may be newer into those: corrections that were made
 * for teardown, and rotated secrets that reach a nested blueprint through its inputs.
 */
export async function rereadInputs(locked: Locked, { inputs, grains }: Corrections): Promise<void> {
  const { tx, keyring, environment } = locked;
  const environmentId = environment.id;
  const rows = await tx.$queryRaw<Pick<Grain, 'path' | 'definition' | 'scope' | 'result'>[]>`
    SELECT path, definition, scope, result FROM grains
    WHERE environment_id = ${environmentId} AND (${Boolean(inputs ?? grains)} OR path LIKE '%/%') ORDER BY position`;
  const changes = new Map([['', inputs ?? {}]]);

  for (const { path, definition, scope: stored, result } of rows) {
    if (stored === null) continue;
    const before = unseal(keyring, 'scope', stored);
    const scope = correct(before, changes.get(enclosingEntry(path)) ?? {}, grains?.get(path));
    const data: { scope?: string; result?: string } = {};
    if (stringifyStored(scope) !== stringifyStored(before)) data.scope = seal(keyring, 'scope', scope);

    const role = unseal(keyring, 'definition', definition);
    if (role.type === 'entry' && result !== null) {
      const given = unseal(keyring, 'result', result).outputs;
      const again = await enterAgain(locked, asDeployed(role, scope), scope);
      // A secret may have reached the entry in an update, and not every grain behind it.
      const newer = Object.entries(again).filter(
        ([name, value]) => value.sensitive || !isSameValue(value, given[name]),
      );
      changes.set(path, Object.fromEntries(newer));
      if (newer.length > 0) data.result = seal(keyring, 'result', { outputs: again });
    }
    if (data.scope ?? data.result) {
      await tx.$executeRaw`
        UPDATE grains SET scope = ${data.scope ?? stored}, result = ${data.result ?? result}
        WHERE environment_id = ${environmentId} AND path = ${path}`;
    }
  }
}

function correct(scope: GrainScope, inputs: Values, own: JsonObject | undefined): GrainScope {
  const { earlier } = scope;
  const read = Object.entries(inputs).filter(([name]) => Object.hasOwn(scope.inputs, name));
  return {
    ...scope,
    inputs: { ...scope.inputs, ...Object.fromEntries(read) },
    ...(own && { updatedInputs: { ...scope.updatedInputs, ...own } }),
    ...(earlier?.scope && { earlier: { ...earlier, scope: correct(earlier.scope, inputs, own) } }),
  };
}

async function enterAgain(
  { tx, keyring, environment, space, work }: Locked,
  role: Extract<NodeDefinition, { type: 'entry' }>,
  stored: Scope,
): Promise<Values> {
  const params = await loadParameters(tx, keyring, space.id, role.definition.reads.params, environment.id);
  const scope = withRotatedParameters(stored, { ...stored, params });
  try {
    return planEntry(role, scope, rendererFor(role, scope, work)).result?.outputs ?? {};
  } catch (error) {
    // A new value that the nested blueprint refuses must not keep teardown from trying with the old one.
    if (error instanceof Refusal) return {};
    throw error;
  }
}
