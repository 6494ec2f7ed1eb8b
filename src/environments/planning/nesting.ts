import type { Entry } from '../../blueprint/fields.ts';
import { renderDefinitions, resolveInputs } from '../../blueprint/inputs.ts';
import type { GrainDefinition, InputDefinition, OutputDefinition } from '../../blueprint/model.ts';
import { isSupplied, jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { Value, Values } from '../../blueprint/scope.ts';
import { nestingKind } from '../../grains/kinds.ts';
import type { NestingKind } from '../../grains/sdk/kind.ts';
import type { Masker } from '../../masking/masker.ts';
import { unknownValues } from '../model/values.ts';

/** The inputs of a nested blueprint, checked as a launch's are. Each keeps the origin that it had in the parent. */
export function enter(
  declared: InputDefinition[],
  entries: Entry[],
  render: Renderer,
): { values: Values; given: RenderedEntry[] } {
  const byName = new Map(declared.map((input) => [input.name, input]));
  const written = new Set(entries.map(({ name }) => name));
  // A dict that is spread may hold more than this blueprint takes.
  const given = render
    .inputs(entries)
    .filter(({ name }) => byName.has(name) || written.has(name))
    .map((entry) => ({ ...entry, sensitive: entry.sensitive || byName.get(entry.name)?.sensitive === true }));

  const pending = entries.filter(({ name, value }) => !render.knows([name, value])).map(({ name }) => name);
  const anyMayCome = pending.some((name) => name === '_' || !render.knows(name));
  const unknown = new Set(
    declared.map(({ name }) => name).filter((name) => anyMayCome || pending.includes(name)),
  );
  const ready = new Map(given.filter(({ name }) => !unknown.has(name)).map((entry) => [entry.name, entry]));

  const data = Object.fromEntries([...ready].map(([name, { value }]) => [name, jsonOf(value)]));
  const definitions = declared
    .filter(({ name }) => !unknown.has(name))
    .map((input) => ({ ...input, sensitive: ready.get(input.name)?.sensitive ?? input.sensitive }))
    // A pattern that reads an output is checked once that output is there.
    .map((input) =>
      input.dependsOn?.some((name) => unknown.has(name)) ? { ...input, pattern: undefined } : input,
    );
  const resolved = resolveInputs(
    renderDefinitions(definitions, data, { work: render.work }).map((input) => ({
      ...input,
      sensitive: byName.get(input.name)?.sensitive === true,
    })),
    data,
    { isFromMember: (name) => ready.get(name)?.fromMember === true, work: render.work },
  );
  const withOrigin = Object.entries(resolved).map(([name, value]): [string, Value] => {
    const entry = ready.get(name);
    return [
      name,
      entry
        ? { ...value, supplied: value.supplied && isSupplied(entry.value), sensitive: entry.sensitive }
        : value,
    ];
  });
  return { values: { ...Object.fromEntries(withOrigin), ...unknownValues([...unknown]) }, given };
}

/** One of a blueprint's outputs. It is sensitive when declared so, when made from a secret, or when it holds one. */
export function renderOutput(
  { value, sensitive }: OutputDefinition,
  render: Renderer,
  masker: Masker,
): Value {
  const rendered = render.value(value);
  return {
    ...rendered,
    sensitive: sensitive || rendered.sensitive || masker.finds(rendered.data),
  };
}

/** The source and the inputs that a grain gives its nested blueprint. */
export function nestingOf({ definition }: { definition: GrainDefinition }): ReturnType<NestingKind['nest']> {
  const nested = nestingKind(definition.kind)?.nest(definition.spec);
  if (!nested) throw new Error(`Grains of kind "${definition.kind}" nest nothing.`);
  return nested;
}
