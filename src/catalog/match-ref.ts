import type { Origin } from '../blueprint/source.ts';

export const PREFIXES = { branch: 'refs/heads/', tag: 'refs/tags/' };
export const COMMIT_ID = /^[\da-f]{4,40}$/i;

export interface RefMatch {
  /** None for the default branch. */
  ref: Origin['ref'];
  /** What follows the ref. */
  path: string;
}

/** Finds the longest branch or tag with which `REF/path` starts, or else a commit's id. */
export function matchRef(text: string, has: (fullName: string) => boolean): RefMatch | undefined {
  const segments = text.split('/');
  for (let count = segments.length; count > 0; count--) {
    const ref = refNamed(segments.slice(0, count).join('/'), has);
    if (ref) return { ref, path: segments.slice(count).join('/') };
  }
  const [first = '', ...rest] = segments;
  if (first === 'HEAD') return { ref: undefined, path: rest.join('/') };
  return COMMIT_ID.test(first) ? { ref: { type: 'commit', name: first }, path: rest.join('/') } : undefined;
}

/** A branch outranks a tag of its name, as in `git clone --branch`. Nothing outranks a whole commit id. */
function refNamed(written: string, has: (fullName: string) => boolean): Origin['ref'] {
  if (written.length === 40 && COMMIT_ID.test(written)) return undefined;
  for (const type of ['branch', 'tag'] as const) {
    const prefix = PREFIXES[type];
    const name = written.startsWith(prefix) ? written.slice(prefix.length) : written;
    if (has(prefix + name)) return { type, name };
  }
  return undefined;
}
