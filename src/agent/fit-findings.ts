import type { Outcome } from '../grains/sdk/kind.ts';
import {
  type Change,
  LEFT_OUT,
  MAX_CHANGES,
  MAX_RESOURCES,
  type Resource,
  type RunResult,
} from '../protocol/messages.ts';

const LONGEST_NAME = 1000;
const LONGEST_ATTRIBUTE = 2000;
const LONGEST_DIFF = 100_000;
/** For all of a run's diffs, and for all of its resources' attributes. */
const MOST_CHARACTERS = 4_000_000;

/** Makes a run's changes and resources fit to store. Each text is masked before it is cut, so no part of a secret is left. */
export function fitFindings(
  { changes, note, resources }: Outcome,
  mask: (text: string) => string,
): Pick<RunResult, 'changes' | 'note' | 'resources'> {
  const clean = (text: string, longest = LONGEST_NAME): string =>
    mask(text).slice(0, longest).replaceAll('\0', '').toWellFormed();
  let characters = 0;
  const fit = (text: string, longest: number): string =>
    text.length > longest || (characters += text.length) > MOST_CHARACTERS ? LEFT_OUT : clean(text, Infinity);

  const fitChange = ({ target, summary, diff }: Change): Change => ({
    target: clean(target),
    summary: clean(summary),
    diff: diff && fit(diff, LONGEST_DIFF),
  });
  const fitResource = ({ name, type, attributes }: Resource): Resource => ({
    name: clean(name),
    type: clean(type),
    attributes: attributes.map((each) => ({
      name: clean(each.name),
      value: fit(each.value, LONGEST_ATTRIBUTE),
    })),
  });
  return {
    changes: changes?.slice(0, MAX_CHANGES).map(fitChange),
    note: note && clean(note),
    resources: resources?.slice(0, MAX_RESOURCES).map(fitResource),
  };
}
