import type { Keyring } from '../../access/keyring.ts';
import { loadParameters } from '../../access/parameters.ts';
import { type InputOptions, renderDefinitions, resolveInputs } from '../../blueprint/inputs.ts';
import type { InputDefinition } from '../../blueprint/model.ts';
import type { Value, Values } from '../../blueprint/scope.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import type { Queries } from '../../db/database.ts';
import { asText } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';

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

/** The inputs as a form needs them: one of type `parameter` with its choices and its sensitivity. */
export async function describeInputs(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  written: InputDefinition[],
): Promise<InputDefinition[]> {
  const definitions = renderDefinitions(written, {});
  const behind = await loadParametersBehind(queries, keyring, spaceId, definitions);
  return definitions.map((input) => ({
    ...input,
    sensitive: input.sensitive || behind(input)?.sensitive === true,
    allowedValues: choicesIn(behind(input)) ?? input.allowedValues,
  }));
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
