import type { InputDefinition, SourceUse } from '../../blueprint/model.ts';
import { passesSearch } from '../../blueprint/overrides.ts';
import { slicePage } from '../../db/paging.ts';
import type { Problem } from '../../problem.ts';
import { type ChoiceContext, explainFailure, findAwaited, loadChoices } from './choices.ts';
import type { Choice } from './extract.ts';

const MOST_OFFERED = 1000;

/** What has been typed to search the choices of one input. */
export interface Search {
  input?: string;
  text?: string;
}

interface Offer {
  choices: Choice[];
  hasMore: boolean;
  /** The inputs that need a value first. */
  waitsFor: string[];
  error?: Problem;
}

export type OfferedInput = InputDefinition & { offer?: Offer };

/** Gives each input of type `input-source` its choices. A source that fails takes only its own input's away. */
export function offerChoices(
  context: ChoiceContext,
  inputs: InputDefinition[],
  search: Search = {},
): Promise<OfferedInput[]> {
  return Promise.all(
    inputs.map(async (input) => {
      const { name, source, sensitive } = input;
      if (!source || sensitive) return input;
      const text = source.isSearchable && search.input === name ? search.text : undefined;
      return { ...input, offer: await offerOf(context, name, source, text ?? '') };
    }),
  );
}

async function offerOf(
  context: ChoiceContext,
  input: string,
  use: SourceUse,
  search: string,
): Promise<Offer> {
  const waitsFor = findAwaited(use, context.values);
  const none = { choices: [], hasMore: false, waitsFor };
  if (waitsFor.length > 0) return none;
  try {
    const all = await loadChoices(context, use, { search, mayBeOld: true });
    const paging = { take: MOST_OFFERED, search: passesSearch(use) ? undefined : search };
    const { items, total } = slicePage(all, paging, ({ value, label }) => [value, label]);
    return { choices: items, hasMore: total > items.length, waitsFor };
  } catch (error) {
    return { ...none, error: explainFailure(input, use, error) };
  }
}
