import { findChoiceFault, partsOf } from '../../blueprint/input-value.ts';
import { invalidInput } from '../../blueprint/inputs.ts';
import type { InputDefinition, SourceUse } from '../../blueprint/model.ts';
import { passesSearch } from '../../blueprint/overrides.ts';
import { listNames } from '../../blueprint/suggest.ts';
import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import { type ChoiceContext, explainFailure, findAwaited, loadChoices } from './choices.ts';

/** Each value of a selection that only a search finds costs a request. */
const MOST_SEARCHES = 20;

/** Asks each source whether it lists its input's value now. A default is the author's choice, and is not checked. */
export async function checkChoices(context: ChoiceContext, inputs: InputDefinition[]): Promise<Problem[]> {
  const problems = await Promise.all(
    inputs.map(async (input) => {
      const { name, source } = input;
      const value = context.values[name];
      if (!source || !value?.supplied || value.data === input.default) return undefined;
      return checkChoice(context, input, source, value.data).catch((error: unknown) =>
        explainFailure(name, source, error),
      );
    }),
  );
  return problems.filter((problem) => problem !== undefined);
}

async function checkChoice(
  context: ChoiceContext,
  input: InputDefinition,
  use: SourceUse,
  data: Json,
): Promise<Problem | undefined> {
  const parts = [...new Set(partsOf(input, data))];
  if (parts.length === 0) return undefined;
  const awaited = findAwaited(use, context.values);
  if (awaited.length > 0)
    return invalidInput(
      input,
      `has no choices until ${listNames(awaited)} has a value`,
      'A source is never sent a sensitive input.',
    );
  const list = async (search: string): Promise<string[]> =>
    (await loadChoices(context, use, { search, mayBeOld: false })).map(({ value }) => value);

  let listed: string[];
  if (passesSearch(use)) {
    // A source may refuse an empty search. If it is down, the searches say so.
    const first = new Set(await list('').catch(() => []));
    const rest = parts.filter((part) => !first.has(part));
    if (rest.length > MOST_SEARCHES)
      return invalidInput(input, `may have at most ${String(MOST_SEARCHES)} values that only a search finds`);
    listed = [...first, ...(await Promise.all(rest.map(list))).flat()];
  } else listed = await list('');

  if (listed.length === 0)
    return invalidInput(input, `has a value that the source "${use.name}" does not list`);
  const found = findChoiceFault(input, data, [...new Set(listed)]);
  return found && invalidInput(input, found.fault, found.hint);
}
