import type { Problem } from '../problem.ts';

/** Chooses blueprints or environments by their labels. */
export interface Selector {
  match: 'all' | 'any';
  /** A term without a value matches every label with its key. */
  terms: { key: string; value?: string }[];
}

const AND = /(?<=\s)and(?=\s|$)/i;

/** Reads `key:value` and `key` terms, joined by ` and ` or by commas. */
export function parseSelector(text: string): Selector | Problem {
  const invalid = (cause: string): Problem => ({
    code: 'invalid_selector',
    message: `The selector ${JSON.stringify(text)} ${cause}.`,
    hint: 'Write "tier:db and team" to need every label, or "tier:db, team" to need one of them.',
  });
  const needsAll = AND.test(text);
  if (needsAll && text.includes(',')) return invalid('has both "and" and a comma');
  const terms = text.split(needsAll ? AND : ',').map((term) => {
    const colon = term.indexOf(':');
    return colon === -1
      ? { key: term.trim() }
      : { key: term.slice(0, colon).trim(), value: term.slice(colon + 1).trim() };
  });
  if (terms.some(({ key }) => key === '')) return invalid('has a term without a key');
  return { match: needsAll ? 'all' : 'any', terms };
}

/** Keys and values are compared exactly, letter case included. Without a selector, everything matches. */
export function matchesSelector(
  selector: Selector | undefined,
  labels: readonly { key: string; value: string }[],
): boolean {
  if (!selector) return true;
  const isMet = ({ key, value }: Selector['terms'][number]): boolean =>
    labels.some((label) => label.key === key && (value === undefined || label.value === value));
  return selector.match === 'all' ? selector.terms.every(isMet) : selector.terms.some(isMet);
}

export function formatSelector({ match, terms }: Selector): string {
  return terms
    .map(({ key, value }) => (value === undefined ? key : `${key}:${value}`))
    .join(match === 'all' ? ' and ' : ', ');
}
