import { type ScalarTag, stringify } from 'yaml';
import type { Asset, AssetInput, AssetOutput } from '../grains/sdk/discovery.ts';
import { ExactNumber, type JsonObject } from '../json.ts';

const AGENT_INPUT = 'agent';
const EMPTY = { string: '', number: '', boolean: '', list: [], dict: {} };

const EXACT_NUMBER: ScalarTag = {
  tag: 'tag:grainyard:number',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => new ExactNumber(text),
  stringify: ({ value }) => String(value),
};

/** The parts of a blueprint that deploy one asset. */
export interface Parts {
  inputs: JsonObject;
  outputs: JsonObject;
  spec: JsonObject;
}

/** The YAML of a blueprint whose one grain, named after its kind, deploys the asset. */
export function writeBlueprint(kind: string, asset: Asset): string {
  const { inputs, outputs, spec } = partsOf(kind, asset);
  const agent = { name: `{{ .inputs.${AGENT_INPUT} }}` };
  return toYaml({
    spec_version: 2,
    description: `Generated for ${asset.path}${asset.note ? `. ${asset.note}` : ''}`,
    inputs: { [AGENT_INPUT]: { type: 'agent' }, ...inputs },
    ...(asset.outputs.length > 0 && { outputs }),
    grains: { [kind]: { kind, spec: { source: { path: asset.path }, agent, ...spec } } },
  });
}

export function partsOf(grain: string, { path, inputs, outputs, wiring }: Asset): Parts {
  const names = nameInputs([...inputs, ...(wiring?.inputs ?? [])]);
  const variableOf = (input: AssetInput): string => `.inputs${access(names.get(input) ?? input.name)}`;
  return {
    inputs: Object.fromEntries([...names].map(([input, name]) => [name, declare(input)])),
    outputs: Object.fromEntries(outputs.map((output) => [output.name, expose(output, grain)])),
    spec: {
      source: { path },
      ...(inputs.length > 0 && { inputs: inputs.map((input) => pass(input, variableOf(input))) }),
      ...wiring?.spec((input) => `{{ ${variableOf(input)} }}`),
      ...(outputs.length > 0 && { outputs: outputs.map(({ name }) => name) }),
    },
  };
}

export function toYaml(blueprint: JsonObject): string {
  return stringify(blueprint, {
    aliasDuplicateObjects: false,
    compat: 'yaml-1.1',
    customTags: [EXACT_NUMBER],
    lineWidth: 0,
    singleQuote: true,
  });
}

/** An input whose name is taken gets a number, and leaves every other input its own name. */
function nameInputs(inputs: AssetInput[]): Map<AssetInput, string> {
  const wanted = new Set(inputs.map(({ name }) => name));
  const taken = new Set([AGENT_INPUT]);
  return new Map(
    inputs.map((input) => {
      let name = input.name;
      for (let number = 2; taken.has(name) || (name !== input.name && wanted.has(name)); number++)
        name = `${input.name}_${String(number)}`;
      taken.add(name);
      return [input, name];
    }),
  );
}

function declare({ type, description, sensitive, fallback }: AssetInput): JsonObject {
  return {
    type,
    ...(description !== undefined && { description }),
    ...(sensitive && { sensitive }),
    ...(fallback === 'unset' && { default: EMPTY[type] }),
    ...(typeof fallback === 'object' && { default: fallback.default ?? EMPTY[type] }),
  };
}

/** An entry of the grain's `inputs`. */
function pass({ name, fallback }: AssetInput, variable: string): JsonObject {
  // Spreading is the one way to pass nothing at all.
  if (fallback === 'unset')
    return {
      _: `{% if ${variable} != empty %}{ ${JSON.stringify(name)}: {{ ${variable} | json }} }{% endif %}`,
    };
  const isNull = fallback !== 'required' && fallback.default === null;
  return { [name]: isNull ? `{{ ${variable} | default: nil }}` : `{{ ${variable} }}` };
}

function expose({ name, sensitive, optional }: AssetOutput, grain: string): JsonObject {
  const filter = optional ? ' | default: "", allow_false: true' : '';
  return {
    value: `{{ .grains${access(grain)}.outputs${access(name)}${filter} }}`,
    ...(sensitive && { sensitive }),
  };
}

function access(name: string): string {
  return /^[a-z_]\w*$/i.test(name) ? `.${name}` : `.["${name}"]`;
}
