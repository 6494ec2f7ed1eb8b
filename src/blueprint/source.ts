/** A commit to be found: in a connected repository, or without `store` in the blueprint's own. */
export interface Origin {
  store?: string;
  ref?: { type: 'branch' | 'tag' | 'commit'; name: string };
}

/** A rendered `source`. */
export interface Source extends Origin {
  /** Normalised, with forward slashes, and inside the repository; `.` is its root. */
  path: string;
}

/** Sources with the same key share one commit within an environment. */
export function originKey({ store, ref }: Origin): string {
  return JSON.stringify([store ?? null, ref?.type ?? null, ref?.name ?? null]);
}
