import { distance } from 'fastest-levenshtein';

/** The same for `dry_run`, `dryRun` and `--dry-run`. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
}

/** Stricter than a hint's "did you mean", because a match refuses the request: `repository_type` is no slip for `repository_name`. */
export function isMisspelling(written: string, name: string): boolean {
  const [a, b] = [plainName(written), plainName(name)];
  if (a === b || a === `${b}s` || `${a}s` === b) return true;
  if (b.length < 5 || Math.abs(a.length - b.length) > 2) return false;
  const edits = distance(a, b);
  return edits === 1 || (edits === 2 && (b.length >= 10 || lettersOf(a) === lettersOf(b)));
}

function lettersOf(word: string): string {
  return word.split('').sort().join('');
}
