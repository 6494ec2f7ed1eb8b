import { loadParameters } from '../../access/parameters.ts';
import { isSameValue, type Scope, type Value, type Values } from '../../blueprint/scope.ts';
import { stringifyStored } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { asDeployed, enclosingEntry, type NodeDefinition } from '../model/graph.ts';
import { seal } from '../model/sealed.ts';
import { referencesRead, unknownValues, withRotatedParameters } from '../model/values.ts';
import { enter, nestingOf } from '../planning/nesting.ts';
import type { Corrections } from '../planning/plan-update.ts';
import { rendererFor } from '../planning/prepare.ts';
import { loadGrains, loadOutline } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';

/** A newer value for a blueprint's input. With `replaces`, it is only for the grains that were deployed with that value. */
type NewerInputs = Record<string, { value: Value; replaces?: Value }>;

type Entry = Extract<NodeDefinition, { type: 'entry' }>;

/**
 * Destroy reads the values that deploy stored. This carries what is newer into those: corrections that were made
 * for teardown, and rotated secrets that reach a nested blueprint through its inputs.
 */
export async function updateTeardownInputs(
  locked: LockedEnvironment,
  { inputs, grains, references = {} }: Corrections,
): Promise<void> {
  const { tx, keyring, environment, values } = locked;
  const concerned = (await loadOutline(locked))
    .filter(({ path }) => (inputs ?? grains) !== undefined || path.includes('/'))
    .map(({ key }) => key);
  if (concerned.length === 0) return;

  const corrected = Object.entries(inputs ?? {}).map(([name, value]) => [name, { value }] as const);
  const byEntry = new Map<string, NewerInputs>([['', Object.fromEntries(corrected)]]);
  for (const { key, path, deployed: nodeDefinition, scope: before, result } of await loadGrains(
    locked,
    concerned,
  )) {
    if (!before) continue;
    const newer = pickNewer(before.inputs, byEntry.get(enclosingEntry(path)) ?? {});
    const own = grains?.get(key);
    const { reads } = nodeDefinition.definition;
    const named = reads.references?.filter(({ from }) => Object.hasOwn(references, from)) ?? [];
    const scope = {
      ...before,
      ...(named.length > 0 && {
        references: { ...before.references, ...referencesRead(references, { ...reads, references: named }) },
      }),
      inputs: { ...before.inputs, ...newer },
      ...(own && { updatedInputs: { ...before.updatedInputs, ...own } }),
    };
    const data: { scope?: string; result?: string } = {};
    if (stringifyStored(scope) !== stringifyStored(before)) data.scope = await values.seal('scope', scope);
    if (nodeDefinition.type === 'entry' && result) {
      const inner = await enterAgain(locked, asDeployed(nodeDefinition, scope), scope, {
        newer,
        own,
        given: result.outputs,
      });
      byEntry.set(path, inner);
      const outputs = { ...result.outputs, ...pickNewer(result.outputs, inner) };
      if (stringifyStored(outputs) !== stringifyStored(result.outputs))
        data.result = seal(keyring, 'result', { outputs });
    }
    if (data.scope ?? data.result)
      await tx.grain.updateMany({ where: { environmentId: environment.id, key }, data });
  }
}

function pickNewer(deployed: Values, offered: NewerInputs): Values {
  return Object.fromEntries(
    Object.entries(offered).flatMap(([name, { value, replaces }]) =>
      Object.hasOwn(deployed, name) && (!replaces || isSameValue(deployed[name], replaces))
        ? [[name, value]]
        : [],
    ),
  );
}

/**
 * The inputs of a nested blueprint, rendered again. An update may have given the entry values that a grain behind it
 * was never deployed with. So such a grain gets an input only if it is made of corrections and secrets alone.
 */
async function enterAgain(
  { tx, keyring, environment, space, work }: LockedEnvironment,
  nodeDefinition: Entry,
  stored: Scope,
  { newer, own = {}, given }: { newer: Values; own?: JsonObject; given: Values },
): Promise<NewerInputs> {
  const params = await loadParameters(
    tx,
    keyring,
    space.id,
    nodeDefinition.definition.reads.params,
    environment.id,
  );
  const scope = withRotatedParameters(stored, { ...stored, params });
  const renderInputs = (changes: Partial<Scope>): Values =>
    enter(
      nodeDefinition.inputs,
      nestingOf(nodeDefinition).inputs,
      rendererFor(nodeDefinition, { ...scope, ...changes }, work),
    ).values;
  const hiddenReferences = referencesRead({}, nodeDefinition.definition.reads);
  const hide = (which: 'newer' | 'other'): Partial<Scope> => {
    const without = (all: Values, isNewer: (name: string) => boolean): Values => ({
      ...all,
      ...unknownValues(Object.keys(all).filter((name) => isNewer(name) === (which === 'newer'))),
    });
    return {
      inputs: without(scope.inputs, (name) => Object.hasOwn(newer, name)),
      references: which === 'other' ? hiddenReferences : scope.references,
      params: without(scope.params, (name) => scope.params[name]?.sensitive === true),
    };
  };
  try {
    const withoutNewer = renderInputs(hide('newer'));
    const grains = Object.fromEntries(Object.keys(scope.grains).map((name) => [name, 'unknown' as const]));
    const withoutOthers = renderInputs({ ...hide('other'), grains });
    const isWhollyNewer = (name: string): boolean =>
      Object.hasOwn(own, name) || (withoutNewer[name]?.unknown === true && !withoutOthers[name]?.unknown);
    return Object.fromEntries(
      Object.entries(renderInputs({})).map(([name, value]) => [
        name,
        { value, replaces: isWhollyNewer(name) ? undefined : given[name] },
      ]),
    );
  } catch (error) {
    // A new value that the nested blueprint refuses must not keep teardown from trying with the old one.
    if (error instanceof Refusal) return {};
    throw error;
  }
}
