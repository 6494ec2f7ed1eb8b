import type { Attributes, GrainResult, Scope, Value, Values } from '../scope.ts';
import { parseScriptOutput, scriptOutputName } from '../script-outputs.ts';
import { findInBindings, isReadAtStart } from './bindings.ts';
import type { Reference } from './references.ts';

type Attribute = Exclude<keyof Attributes, 'launchedByMember' | 'followsDotLiquid'>;

const ATTRIBUTES: Record<string, Attribute> = {
  envId: 'envId',
  sandboxid: 'envId',
  blueprintName: 'blueprintName',
  environmentName: 'environmentName',
  ownerEmail: 'ownerEmail',
  spaceName: 'spaceName',
  accountName: 'accountName',
};
const BY_LOWER_CASE = new Map(Object.entries(ATTRIBUTES).map(([name, field]) => [name.toLowerCase(), field]));

export const ATTRIBUTE_NAMES = Object.keys(ATTRIBUTES);

export function findAttribute(name: string): Attribute | undefined {
  return BY_LOWER_CASE.get(name.toLowerCase());
}

/** Every value of the scope that the references could give a part of. */
export function findSources(references: readonly Reference[], scope: Scope): Value[] {
  return distinct(references).flatMap((reference) => {
    const attribute = findAttribute(reference.root);
    if (attribute) return [attributeValue(attribute, scope.attributes)];
    if (reference.root === 'value' && scope.search) return [scope.search];
    return findNamespaces(reference, scope).flatMap(({ values, name }) => pick(values, name));
  });
}

/** We make the id. Every other attribute is a name that someone typed. */
function attributeValue(name: Attribute, attributes: Attributes): Value {
  const isChosenAtLaunch = name === 'environmentName' || name === 'ownerEmail';
  return {
    data: attributes[name],
    supplied: name !== 'envId',
    sensitive: false,
    ...(isChosenAtLaunch && attributes.launchedByMember && { fromMember: true }),
  };
}

/** The inputs, parameters or outputs that a reference reads from. With no `name` it reads them all. */
export function findNamespaces({ root, keys }: Reference, scope: Scope): { values: Values; name?: string }[] {
  const [first, part, output] = keys;
  if (root === 'inputs') return [{ values: scope.inputs, name: first }];
  if (root === 'params') return [{ values: scope.params, name: first?.toLowerCase() }];
  if (root === 'bindings') return scope.bindings ? findInBindings(keys, scope.bindings) : [];
  if (root === 'env_references')
    return pick(scope.references ?? {}, first).map((values) => ({ values, name: output }));
  if (root !== 'grains') return [];
  return pick(scope.grains, first).flatMap((grain) => {
    if (grain === 'unknown') return [];
    if (part === 'scripts') return findInScripts(grain, keys);
    const outputs = part === undefined || part === 'outputs' ? [{ values: grain.outputs, name: output }] : [];
    return part === undefined || part === 'activities'
      ? [...outputs, ...findInCommands(grain, keys)]
      : outputs;
  });
}

/** The keys run `G.scripts.HOOK.outputs.X`. */
function findInScripts({ outputs }: GrainResult, keys: string[]): { values: Values; name?: string }[] {
  const [hook, , name] = keys.slice(2);
  if (hook !== undefined && name !== undefined)
    return [{ values: outputs, name: scriptOutputName(hook, name) }];
  return Object.keys(outputs).flatMap((each) =>
    parseScriptOutput(each) ? { values: outputs, name: each } : [],
  );
}

/** The keys run `G.activities.deploy.commands.C.outputs.X` or `….C.output`. */
function findInCommands({ commands = {} }: GrainResult, keys: string[]): { values: Values; name?: string }[] {
  const [command, part, name] = keys.slice(4);
  return pick(commands, command).flatMap(({ outputs, output }) => [
    ...(part === 'output' ? [] : [{ values: outputs, name }]),
    ...(part === 'outputs' || !output ? [] : [{ values: { output } }]),
  ]);
}

/** The name of the output that a reference to a grain reads, directly or through its command or script. */
export function outputNamed({ keys }: Reference): string | undefined {
  if (keys[1] === 'outputs') return keys[2];
  const [, part, hook = '', , name] = keys;
  if (part === 'scripts') return name === undefined ? undefined : scriptOutputName(hook, name);
  return keys[1] === 'activities' && keys[5] === 'outputs' ? keys[6] : undefined;
}

/** Something that a template reads, and that only a grain's deploy gives. */
export interface UnknownRead {
  /** Absent for a nested blueprint's input. */
  grain?: string;
  /** Of the output or the input. Absent when all of them are read. */
  name?: string;
}

export function findUnknownRead(references: readonly Reference[], scope: Scope): UnknownRead | undefined {
  const readsUnknown = (reference: Reference): boolean =>
    findSources([reference], scope).some(({ unknown }) => unknown);
  for (const reference of references) {
    const { root, keys } = reference;
    if (root === 'inputs' && readsUnknown(reference)) return { name: keys[0] };
    if (
      root === 'bindings' &&
      scope.bindings?.isPending &&
      (isReadAtStart(reference) || findSources([reference], scope).length === 0)
    )
      return { name: keys.at(-1) };
    if (root === 'env_references' && readsUnknown(reference)) return { name: keys[2] };
    if (root !== 'grains') continue;
    const grain = (keys[0] === undefined ? Object.keys(scope.grains) : [keys[0]]).find(
      (name) =>
        scope.grains[name] === 'unknown' || readsUnknown({ ...reference, keys: [name, ...keys.slice(1)] }),
    );
    if (grain !== undefined) return { grain, name: outputNamed(reference) };
  }
  return undefined;
}

function distinct(references: readonly Reference[]): readonly Reference[] {
  if (references.length < 2) return references;
  return [...new Map(references.map((each) => [JSON.stringify([each.root, each.keys]), each])).values()];
}

export function pick<T>(record: Record<string, T>, name: string | undefined): T[] {
  if (name === undefined) return Object.values(record);
  const value = Object.hasOwn(record, name) ? record[name] : undefined;
  return value === undefined ? [] : [value];
}
