import { MASK, textsIn } from '../access/masking.ts';
import type { SourceSpec } from '../blueprint/fields.ts';
import type { GrainDefinition, Reads } from '../blueprint/model.ts';
import { stringOf } from '../blueprint/rendered.ts';
import { createRenderer } from '../blueprint/renderer.ts';
import type { Attributes, Scope, Values } from '../blueprint/scope.ts';
import type { Source } from '../blueprint/source.ts';
import type { Phase } from '../grains/kind.ts';
import { kindNamed } from '../grains/kinds.ts';
import { DEFAULT_AGENT } from './agents.ts';
import type { RunSpec, Shown } from './sealed.ts';

export interface PreparedRun {
  /** Undefined while it depends on a grain that has yet to deploy. */
  agent: string | undefined;
  spec: RunSpec;
  shown: Shown;
}

/** Renders one phase of a grain. Pure. Undefined when the phase has nothing to do; throws a `Refusal` when it cannot be done. */
export function prepareRun(definition: GrainDefinition, phase: Phase, scope: Scope): PreparedRun | undefined {
  const kind = kindNamed(definition.kind);
  const render = createRenderer(scope);
  const prepared = kind.prepare(definition.spec, phase, render);
  if (!prepared) return undefined;

  const isKnown = (source: SourceSpec): boolean => render.knows({ ...source });
  const knownSources = (of: Phase): Source[] =>
    kind
      .sources(definition.spec, of)
      .filter(isKnown)
      .map((source) => render.source(source));
  const directories = definition.shared['workspace-directories']
    .filter(({ source }) => isKnown(source))
    .map(({ name, source }) => ({ name, source: render.source(source) }));
  const credentials = definition.shared.authentication
    .filter((name) => render.knows(name))
    .map((name) => render.text(name).trim())
    .filter((name) => name !== '');
  const sources = [...knownSources(phase), ...directories.map(({ source }) => source)];
  // Teardown's sources are pinned as early as they are known, while their repository is still there.
  const later = phase === 'deploy' ? knownSources('destroy') : [];
  const agent = definition.agent ?? DEFAULT_AGENT;

  return {
    agent: render.knows(agent) ? render.text(agent).trim() || DEFAULT_AGENT : undefined,
    spec: {
      version: 1,
      kind: definition.kind,
      job: prepared.job,
      sources: [...sources, ...later],
      directories,
      credentials,
      secrets: render.secrets(),
    },
    shown: {
      inputs: prepared.inputs.map(({ name, value, sensitive }) => ({
        name,
        value: sensitive ? MASK : stringOf(value),
        sensitive,
      })),
      sources,
    },
  };
}

/** The part of a scope that some templates read. A grain that the scope lacks is `unknown`. */
export function narrowScope(scope: Scope, reads: Reads): Scope {
  return {
    ...scope,
    inputs: pick(scope.inputs, reads.inputs),
    params: pick(scope.params, reads.params),
    grains: Object.fromEntries(reads.grains.map((name) => [name, ownValue(scope.grains, name) ?? 'unknown'])),
  };
}

/** A grain's own outputs are there for its destroy alone. */
export function withOwnOutputs(
  scope: Scope,
  definition: GrainDefinition,
  outputs: Values | 'unknown',
): Scope {
  return {
    ...scope,
    grains: { ...scope.grains, [definition.name]: outputs === 'unknown' ? outputs : { outputs } },
  };
}

export function attributesOf(
  environment: { id: string; name: string; blueprintName: string; ownerEmail: string },
  space: { name: string },
): Attributes {
  return {
    envId: environment.id,
    environmentName: environment.name,
    blueprintName: environment.blueprintName,
    ownerEmail: environment.ownerEmail,
    spaceName: space.name,
    accountName: 'grainyard',
  };
}

/** A sensitive parameter is read afresh for destroy, because it gets rotated. Any other keeps the value that deploy saw. */
export function withRotatedParameters(stored: Scope, current: Scope): Scope {
  const rotated = Object.entries(current.params).filter(
    ([name, { sensitive }]) => sensitive || ownValue(stored.params, name)?.sensitive,
  );
  return { ...stored, params: { ...stored.params, ...Object.fromEntries(rotated) } };
}

export function secretsIn({ inputs, params }: Scope): string[] {
  return [...Object.values(inputs), ...Object.values(params)].flatMap(({ data, sensitive }) =>
    sensitive ? textsIn(data) : [],
  );
}

function pick(values: Values, names: string[]): Values {
  const wanted = new Set(names);
  return Object.fromEntries(Object.entries(values).filter(([name]) => wanted.has(name)));
}

function ownValue<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
