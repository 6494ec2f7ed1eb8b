import { sizeOf } from '../../blueprint/limits.ts';
import type { Reads } from '../../blueprint/model.ts';
import type { Attributes, GrainResult, Scope, Value, Values } from '../../blueprint/scope.ts';
import { secretTexts } from '../../blueprint/secret-texts.ts';
import type { WorkBudget } from '../../blueprint/work-budget.ts';
import { asText } from '../../json-text.ts';
import { textsIn } from '../../json.ts';
import type { Contract } from './bound.ts';
import { enclosingEntry, entryOf, type NodeDefinition } from './graph.ts';

/** A smaller output stays in a scope although it is not read, so that a hint can name it. */
const LARGE_OUTPUT = 1024;
const LONGEST_SEARCH = 4 * 1024 * 1024;

/** An environment's values, as far as they exist and have been loaded. */
export interface ResolvedValues extends Omit<Scope, 'grains'> {
  /** By path. */
  results: ReadonlyMap<string, GrainResult>;
  /** Of the request or the transaction that renders with them. */
  work: WorkBudget;
  /** For the run of a bound workflow. */
  contract?: Contract;
  /** The values of tags that a Space Member wrote. Grains get them, and may repeat them in outputs. */
  memberTags?: Value[];
}

/** What the templates of one blueprint in the environment read: the top one, or the one behind an entry. */
export interface Reading {
  entry: string;
  reads: Reads;
}

export function readingOf(path: string, nodeDefinition: NodeDefinition): Reading {
  if (nodeDefinition.type !== 'exit')
    return { entry: enclosingEntry(path), reads: nodeDefinition.definition.reads };
  const all = (part: 'inputs' | 'params' | 'grains'): string[] => [
    ...new Set(nodeDefinition.outputs.flatMap(({ reads }) => reads[part])),
  ];
  return {
    entry: entryOf(path),
    reads: {
      inputs: all('inputs'),
      params: all('params'),
      grains: all('grains'),
      references: nodeDefinition.outputs.flatMap(({ reads }) => reads.references ?? []),
    },
  };
}

export function resultsRead({ entry, reads }: Reading): string[] {
  return [...(entry === '' ? [] : [entry]), ...reads.grains.map((name) => entry + name)];
}

/** Just what is read, under the names that its blueprint uses. A grain that has no result is `unknown`. */
export function scopeFor(resolved: ResolvedValues, { entry, reads }: Reading): Scope {
  const inputs =
    entry === '' ? resolved.inputs : (resolved.results.get(entry)?.outputs ?? unknownValues(reads.inputs));
  const references = referencesRead(resolved.references ?? {}, reads);
  return {
    inputs: pick(inputs, reads.inputs),
    params: pick(resolved.params, reads.params),
    grains: Object.fromEntries(
      reads.grains.map((name) => {
        const result = resolved.results.get(entry + name);
        return [name, result ? asRead(result, reads, resolved) : 'unknown'];
      }),
    ),
    ...(Object.keys(references).length > 0 && { references }),
    attributes: resolved.attributes,
    now: resolved.now,
    ...(entry === '' && resolved.bindings && { bindings: resolved.bindings }),
  };
}

/** The outputs of other environments that are read. They are unknown where no environment has been chosen. */
export function referencesRead(
  all: Record<string, Values>,
  { references = [] }: Reads,
): Record<string, Values> {
  const read = new Map<string, Values>();
  for (const { name, from, output } of references) {
    const outputs = (Object.hasOwn(all, from) ? all[from] : undefined) ?? unknownValues([output ?? '']);
    read.set(name, { ...read.get(name), ...(output === undefined ? outputs : pick(outputs, [output])) });
  }
  return Object.fromEntries(read);
}

/** Without the large outputs that are not read. One that repeats a Space Member's text counts as theirs. */
function asRead(
  result: GrainResult,
  { outputs: wanted }: Reads,
  { inputs, bindings, references = {}, memberTags = [] }: ResolvedValues,
): GrainResult {
  const isKept = (name: string, { data }: Value): boolean =>
    !wanted || wanted.includes(name) || sizeOf(data) < LARGE_OUTPUT;
  const given = [inputs, bindings?.inputs ?? {}, ...Object.values(references)];
  const mark = markMemberText([...given.flatMap((values) => Object.values(values)), ...memberTags]);
  const read = (values: Values): Values =>
    Object.fromEntries(
      Object.entries(values).flatMap(([name, value]) => (isKept(name, value) ? [[name, mark(value)]] : [])),
    );
  const commands = Object.entries(result.commands ?? {}).map(
    ([name, { outputs, output }]) =>
      [
        name,
        { outputs: read(outputs), output: output && isKept(name, output) ? mark(output) : undefined },
      ] as const,
  );
  return {
    ...result,
    outputs: read(result.outputs),
    ...(result.commands && { commands: Object.fromEntries(commands) }),
  };
}

/** Gives a function that marks a value as a Space Member's if it repeats their text among these. */
export function markMemberText(inputs: Value[]): (value: Value) => Value {
  const chosen = inputs.flatMap(({ data, fromMember }) => (fromMember ? textsIn(data).filter(Boolean) : []));
  return (value) => (chosen.length > 0 && holdsAny(value, chosen) ? { ...value, fromMember: true } : value);
}

/** Where the search would take long, the answer is yes. */
function holdsAny({ data }: Value, texts: string[]): boolean {
  if (sizeOf(data) * texts.length > LONGEST_SEARCH) return true;
  const own = asText(data);
  return texts.some((text) => own.includes(text));
}

export function unknownValues(names: string[]): Values {
  return Object.fromEntries(
    names.map((name) => [name, { data: '', supplied: true, sensitive: false, unknown: true }]),
  );
}

/** A sensitive parameter is read afresh for destroy, because it gets rotated. Any other keeps the value that deploy saw. */
export function withRotatedParameters<Stored extends Scope>(stored: Stored, current: Scope): Stored {
  const wasSensitive = (name: string): boolean =>
    Object.hasOwn(stored.params, name) && stored.params[name]?.sensitive === true;
  const rotated = Object.entries(current.params).filter(([name]) => wasSensitive(name));
  return { ...stored, params: { ...stored.params, ...Object.fromEntries(rotated) } };
}

export function attributesOf(
  environment: {
    id: string;
    name: string;
    launchName?: string | null;
    blueprintName: string;
    ownerEmail: string;
    launchedByMember: boolean;
  },
  space: { name: string },
): Attributes {
  return {
    envId: environment.id,
    // Resources get named after it, so a rename must not reach templates.
    environmentName: environment.launchName ?? environment.name,
    blueprintName: environment.blueprintName,
    ownerEmail: environment.ownerEmail,
    spaceName: space.name,
    accountName: 'grainyard',
    followsDotLiquid: true,
    ...(environment.launchedByMember && { launchedByMember: true }),
  };
}

export function secretsIn({
  inputs,
  params,
  bindings,
  references = {},
}: Pick<Scope, 'inputs' | 'params' | 'bindings' | 'references'>): string[] {
  return [inputs, params, bindings?.outputs ?? {}, ...Object.values(references)]
    .flatMap((values) => Object.values(values))
    .flatMap(({ data, sensitive }) => (sensitive ? secretTexts(data) : []));
}

function pick(values: Values, names: string[]): Values {
  const wanted = new Set(names);
  return Object.fromEntries(Object.entries(values).filter(([name]) => wanted.has(name)));
}
