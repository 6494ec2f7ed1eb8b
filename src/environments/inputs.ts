import type { Keyring } from '../access/keyring.ts';
import { loadParameters } from '../access/parameters.ts';
import { resolveInputs } from '../blueprint/inputs.ts';
import type { InputDefinition } from '../blueprint/model.ts';
import type { Value, Values } from '../blueprint/scope.ts';
import type { Queries } from '../db/database.ts';
import { asText, type JsonObject } from '../json.ts';

/**
 * Checks given inputs. One of type `parameter` takes its choices, and its sensitivity, from that parameter.
 * One that is not given keeps its `earlier` value.
 */
export async function checkInputs(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  definitions: InputDefinition[],
  given: JsonObject,
  earlier: Values = {},
): Promise<Values> {
  const names = definitions.flatMap(({ parameterName }) => parameterName ?? []);
  const parameters = new Map(Object.entries(await loadParameters(queries, keyring, spaceId, names)));
  const behind = ({ parameterName }: InputDefinition): Value | undefined =>
    parameters.get(parameterName?.toLowerCase() ?? '');

  return resolveInputs(
    definitions.map((input) => (behind(input)?.sensitive ? { ...input, sensitive: true } : input)),
    given,
    (input) => {
      const parameter = behind(input);
      return (
        parameter &&
        asText(parameter.data)
          .split(',')
          .map((choice) => choice.trim())
      );
    },
    earlier,
  );
}
