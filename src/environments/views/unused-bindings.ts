import type { Keyring } from '../../access/keyring.ts';
import { keyOf } from '../../access/parameters.ts';
import type { Queries } from '../../db/database.ts';
import type { Binding, BindingType } from '../../db/generated/client.ts';
import type { NodeDefinition } from '../model/graph.ts';
import { readingOf } from '../model/values.ts';
import { credentialsOf, rendererFor } from '../planning/prepare.ts';
import { withOwn } from '../planning/render-step.ts';
import { type CurrentGrain, loadGrains, readerOf } from '../store/grains.ts';

/** An update may have moved the environment to another credential, and a migration cannot see which ones it uses. */
export async function findUnusedBindings(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  only?: { type: BindingType; name: string },
): Promise<Binding[]> {
  const bindings = await queries.binding.findMany({ where: { ...only, environmentId } });
  if (bindings.length === 0) return [];
  const uses = (await loadGrains(readerOf(queries, keyring, environmentId)))
    .filter(({ status, skipped }) => status !== 'destroyed' && status !== 'dropped' && !skipped)
    .flatMap((grain) => [usesOf(grain, grain.wanted), usesOf(grain, grain.deployed)]);
  return bindings.filter(({ type, name }) => !uses.some((each) => each[type](name)));
}

function usesOf(
  grain: CurrentGrain,
  nodeDefinition: NodeDefinition,
): Record<BindingType, (name: string) => boolean> {
  const { path, status, scope, renderedScope } = grain;
  const keys = readingOf(path, nodeDefinition).reads.params.map(keyOf);
  const parameter = (name: string): boolean => keys.includes(name);
  if (nodeDefinition.type !== 'grain') return { parameter, credential: () => false };
  const scopes = [scope, renderedScope].filter((each) => each !== undefined);
  // Until it is rendered, a template may come to any name.
  if (scopes.length === 0 || status === 'pending') {
    const { authentication } = nodeDefinition.definition.shared;
    return {
      parameter,
      credential: (name) => authentication.some((each) => each === name || each.includes('{')),
    };
  }
  // Each scope has only the values that its own definition reads.
  const own = [
    nodeDefinition === grain.deployed ? scope : undefined,
    nodeDefinition === grain.wanted ? renderedScope : undefined,
  ].filter((each) => each !== undefined);
  const names = own.flatMap((each) =>
    credentialsOf(nodeDefinition, rendererFor(nodeDefinition, withOwn(each, nodeDefinition, 'unknown'))),
  );
  return { parameter, credential: (name) => names.includes(name) };
}
