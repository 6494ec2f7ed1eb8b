import { distance } from 'fastest-levenshtein';

const MAX_LENGTH = 64;
const MAX_CANDIDATES = 2000;
const MAX_LISTED = 20;

export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > MAX_LENGTH) return undefined;
  let best: string | undefined;
  let bound = (name.length < 4 ? 1 : Math.max(2, Math.floor(name.length / 3))) + 1;
  let tried = 0;
  for (const candidate of candidates) {
    if (++tried > MAX_CANDIDATES) break;
    if (candidate === name || Math.abs(candidate.length - name.length) >= bound) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < bound && edits < name.length) [best, bound] = [candidate, edits];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

export function listNames(names: readonly string[]): string {
  const listed = names.slice(0, MAX_LISTED).map((name) => `"${name}"`);
  const more = names.length - listed.length;
  return (listed.join(', ') || 'none') + (more > 0 ? ` and ${String(more)} more` : '');
}
