import { loadParameters } from '../../access/parameters.ts';
import { isSameValue, type Scope, type Values } from '../../blueprint/scope.ts';
import { stringifyStored } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { asDeployed, enclosingEntry, type GrainScope, type NodeDefinition } from '../model/graph.ts';
import { seal } from '../model/sealed.ts';
import { withRotatedParameters } from '../model/values.ts';
import { planEntry } from '../planning/plan-start.ts';
import type { Corrections } from '../planning/plan-update.ts';
import { rendererFor } from '../planning/prepare.ts';
import { loadGrains, loadOutline } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';

/**
 * Destroy reads the values that deploy stored. This carries what may be newer into those: corrections that were made
 * for teardown, and rotated secrets that reach a nested blueprint through its inputs.
 */
export async function rereadInputs(
  locked: LockedEnvironment,
  { inputs, grains }: Corrections,
): Promise<void> {
  const { tx, keyring, environment, values } = locked;
  const paths = (await loadOutline(locked)).map(({ path }) => path);
  const concerned = (inputs ?? grains) ? paths : paths.filter((path) => path.includes('/'));
  if (concerned.length === 0) return;
  const changes = new Map([['', inputs ?? {}]]);

  for (const { path, deployed: role, scope: before, result } of await loadGrains(locked, concerned)) {
    if (!before) continue;
    const scope = correct(before, changes.get(enclosingEntry(path)) ?? {}, grains?.get(path));
    const data: { scope?: string; result?: string } = {};
    if (stringifyStored(scope) !== stringifyStored(before)) data.scope = await values.seal('scope', scope);

    if (role.type === 'entry' && result) {
      const given = result.outputs;
      const again = await enterAgain(locked, asDeployed(role, scope), scope);
      // A secret may have reached the entry in an update, and not every grain behind it.
      const newer = Object.entries(again).filter(
        ([name, value]) => value.sensitive || !isSameValue(value, given[name]),
      );
      changes.set(path, Object.fromEntries(newer));
      if (newer.length > 0) data.result = seal(keyring, 'result', { outputs: again });
    }
    if (data.scope ?? data.result)
      await tx.grain.updateMany({ where: { environmentId: environment.id, path }, data });
  }
}

function correct(scope: GrainScope, inputs: Values, own: JsonObject | undefined): GrainScope {
  const read = Object.entries(inputs).filter(([name]) => Object.hasOwn(scope.inputs, name));
  return {
    ...scope,
    inputs: { ...scope.inputs, ...Object.fromEntries(read) },
    ...(own && { updatedInputs: { ...scope.updatedInputs, ...own } }),
  };
}

async function enterAgain(
  { tx, keyring, environment, space, work }: LockedEnvironment,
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
