import { type Problem, Refusal } from '../../problem.ts';
import type { Bindings, Values } from '../scope.ts';
import { didYouMean, listNames } from '../suggest.ts';
import type { WorkflowScope } from '../workflow.ts';
import type { Reference } from './references.ts';

// What `.bindings` holds, for checking a template and for rendering it.

/** These are known when a run is asked for. The other parts are read when it starts. */
const IDS = ['environment_id', 'resource_id', 'grain_path'];

const PARTS = {
  env: ['environment_id', 'inputs', 'outputs', 'resource_type'],
  env_resource: [...IDS, 'inputs', 'outputs', 'attributes'],
};

/** Why a blueprint of that scope cannot read the reference, if it cannot. */
export function checkBinding(
  { keys, text }: Reference,
  scope: WorkflowScope | undefined,
): Problem | undefined {
  const invalid = (message: string, hint: string): Problem => ({ code: 'invalid_binding', message, hint });
  if (scope === undefined || scope === 'space') {
    return invalid(
      `${text} has no value, because only a workflow that is bound to an environment has bindings.`,
      'Write "scope: env" or "scope: env_resource" under "workflow".',
    );
  }
  const [part, , within = 'attributes'] = keys;
  if (part !== undefined && !PARTS[scope].includes(part)) {
    return invalid(
      `A workflow with the scope "${scope}" has no binding "${part}".`,
      didYouMean(part, PARTS[scope]) ?? `It has ${listNames(PARTS[scope])}.`,
    );
  }
  return part === 'resource_type' && within !== 'attributes'
    ? invalid(`A resource has no "${within}".`, 'Write .bindings.resource_type.TYPE.attributes.NAME.')
    : undefined;
}

export function isReadAtStart({ keys: [part = ''] }: Reference): boolean {
  return !IDS.includes(part);
}

/** The values that the keys after `.bindings` read from. With no `name` they read them all. */
export function findInBindings(keys: string[], bindings: Bindings): { values: Values; name?: string }[] {
  const { ids, inputs, outputs, attributes, resourceTypes } = bindings;
  const [part, name, , attribute] = keys;
  if (part === undefined)
    return [ids, inputs, outputs, attributes, ...Object.values(resourceTypes)].map((values) => ({ values }));
  if (part === 'inputs' || part === 'outputs' || part === 'attributes')
    return [{ values: bindings[part], name }];
  if (part !== 'resource_type') return [{ values: ids, name: part }];
  return Object.entries(resourceTypes).flatMap(([type, values]) =>
    (name ?? type) === type ? [{ values, name: attribute }] : [],
  );
}

/** The data of `.bindings`. A secret that is withheld must not pass for a value that is merely missing. */
export function showBindings(
  bindings: Bindings,
  references: readonly Reference[],
  unwrap: (values: Values) => object,
): object {
  const { ids, inputs, outputs, attributes, resourceTypes, withheld } = bindings;
  const secret = references.find(({ keys }) => withheld.includes(keys.join('.')));
  if (secret) {
    throw new Refusal('forbidden', {
      code: 'binding_withheld',
      message: `${secret.text} is sensitive, and whoever this run is for may not see it.`,
      hint: "A workflow gets a secret only as a sensitive output of the environment, and only when it runs for the environment's owner or a space admin.",
    });
  }
  const types = Object.entries(resourceTypes).map(
    ([type, values]) => [type, { attributes: unwrap(values) }] as const,
  );
  return {
    ...unwrap(ids),
    inputs: unwrap(inputs),
    outputs: unwrap(outputs),
    attributes: unwrap(attributes),
    resource_type: Object.fromEntries(types),
  };
}
