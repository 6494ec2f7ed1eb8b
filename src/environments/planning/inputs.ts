import type { Keyring } from '../../access/keyring.ts';
import { loadParameters } from '../../access/parameters.ts';
import { type InputOptions, knownValues, renderDefinitions, resolveInputs } from '../../blueprint/inputs.ts';
import type { InputDefinition } from '../../blueprint/model.ts';
import type { Value, Values } from '../../blueprint/scope.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import type { Queries } from '../../db/database.ts';
import { type InputSender, checkGivenInputs } from '../../inputs/check.ts';
import { type OfferedInput, offerChoices, type Search } from '../../inputs/sources/offer.ts';
import { asText, isSameJson, stringifyStored } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import type { DatabaseContext } from '../context.ts';

/**
 * Checks given inputs. One of type `parameter` takes its choices, and its sensitivity, from that parameter.
 * One that is not given keeps its `earlier` value.
 */
export async function checkInputs(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  written: InputDefinition[],
  given: JsonObject,
  options: Omit<InputOptions, 'choices'>,
): Promise<Values> {
  const definitions = renderDefinitions(written, given, options);
  const behind = await loadParametersBehind(queries, keyring, spaceId, definitions);
  // A parameter that an input chooses was not looked for when the blueprint was checked.
  const chosen = new Set(
    written.flatMap(({ name, parameterName = '' }) => (isTemplate(parameterName) ? [name] : [])),
  );
  return resolveInputs(
    definitions.map((input) => (behind(input)?.sensitive ? { ...input, sensitive: true } : input)),
    given,
    { ...options, choices: (input) => choicesIn(behind(input)) ?? (chosen.has(input.name) ? [] : undefined) },
  );
}

/**
 * The same for an update, whose blueprint may declare an input anew. Its earlier value must then pass the new checks,
 * and stays sensitive if it was. So must a value that depends on an input that changes.
 */
export async function checkUpdatedInputs(
  context: DatabaseContext,
  sender: InputSender,
  given: JsonObject,
  options: Omit<InputOptions, 'choices'> & { earlier: Values } & Record<
      'declared' | 'declaredBefore',
      InputDefinition[]
    >,
): Promise<Values> {
  const { declared, declaredBefore, earlier } = options;
  const before = new Map(declaredBefore.map((input) => [input.name, input]));
  const known = knownValues(declared, given, options);
  const isChanged = (name: string): boolean =>
    Object.hasOwn(given, name) && !isSameJson(known[name]?.data, earlier[name]?.data);
  const isOutdated = (input: InputDefinition): boolean =>
    stringifyStored(before.get(input.name) ?? null) !== stringifyStored(input) ||
    (input.dependsOn ?? []).some(isChanged);
  const redeclared = declared.flatMap((input): [string, Value][] => {
    const [old, value] = [before.get(input.name), earlier[input.name]];
    if (!old || !value || Object.hasOwn(given, input.name) || !isOutdated(input)) return [];
    // A default was the author's own text, and is no less so for having been replaced by another.
    return value.supplied || old.type !== input.type ? [[input.name, value]] : [];
  });
  const again = Object.fromEntries(redeclared.map(([name, { data }]) => [name, data]));
  // An empty text that was deployed must not turn into the default.
  const keptTexts = new Set(
    declared.flatMap(({ name, type }) => (type === before.get(name)?.type ? [name] : [])),
  );
  const isExact: InputOptions['isExact'] = (name) =>
    Object.hasOwn(again, name) ? keptTexts.has(name) : options.isExact?.(name);
  const values = await checkInputs(
    context.db.prisma,
    context.keyring,
    sender.spaceId,
    declared,
    { ...again, ...given },
    { ...options, isExact },
  );
  // What is deployed stays valid, even if its source no longer lists it.
  const fresh = declared.filter(
    (input) => isOutdated(input) || !isSameJson(values[input.name]?.data, earlier[input.name]?.data),
  );
  await checkGivenInputs(context, fresh, values, sender);
  return Object.fromEntries(
    declared.flatMap(({ name, sensitive }) => {
      const value = values[name];
      const wasSensitive = !Object.hasOwn(given, name) && earlier[name]?.sensitive === true;
      return value ? [[name, { ...value, sensitive: value.sensitive || sensitive || wasSensitive }]] : [];
    }),
  );
}

/** The inputs as a form needs them: one of type `parameter` with its choices and its sensitivity. */
export async function describeInputs(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  written: InputDefinition[],
  given: JsonObject = {},
  options?: InputOptions,
): Promise<InputDefinition[]> {
  const definitions = renderDefinitions(written, given, options);
  const behind = await loadParametersBehind(queries, keyring, spaceId, definitions);
  return definitions.map((input) => ({
    ...input,
    sensitive: input.sensitive || behind(input)?.sensitive === true,
    allowedValues: choicesIn(behind(input)) ?? input.allowedValues,
  }));
}

/** The same, with the choices of input sources, which takes a request to each source. */
export async function offerInputs(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  written: InputDefinition[],
  given: JsonObject = {},
  options: InputOptions & { search?: Search } = {},
): Promise<OfferedInput[]> {
  const inputs = await describeInputs(queries, keyring, spaceId, written, given, options);
  const values = knownValues(inputs, given, options);
  return offerChoices({ queries, keyring, spaceId, values }, inputs, options.search);
}

async function loadParametersBehind(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  definitions: InputDefinition[],
): Promise<(input: InputDefinition) => Value | undefined> {
  const names = definitions.flatMap(({ parameterName }) => parameterName ?? []);
  const parameters = new Map(Object.entries(await loadParameters(queries, keyring, spaceId, names)));
  return ({ parameterName }) => parameters.get(parameterName?.toLowerCase() ?? '');
}

function choicesIn(parameter: Value | undefined): string[] | undefined {
  return (
    parameter &&
    asText(parameter.data)
      .split(',')
      .map((choice) => choice.trim())
  );
}
