import { ansible } from './ansible/index.ts';
import type { GrainKind } from './kind.ts';

export const kinds: ReadonlyMap<string, GrainKind> = new Map<string, GrainKind>([['ansible', ansible]]);

/** For a kind that a checked blueprint names. */
export function kindNamed(name: string): GrainKind {
  const kind = kinds.get(name);
  if (!kind) throw new Error(`This version of Grainyard has no grain kind "${name}".`);
  return kind;
}
