import { createHash } from 'node:crypto';

/** A commit to be found: at a URL, in a connected repository, or with neither in the blueprint's own. */
export interface Origin {
  store?: string;
  /** Of a repository, without any token. */
  url?: string;
  /** `any` is a URL's `?ref=`, which does not say what it names. */
  ref?: { type: 'branch' | 'tag' | 'commit' | 'any'; name: string };
  /** `REF/path` from a link to a file or folder. A ref may hold slashes, so only the remote can tell where it ends. */
  refAndPath?: string;
  /** The commit that an update has put in the place of all this. The update also stores its pin. */
  updatedCommit?: string;
}

/** A rendered `source`. */
export interface Source extends Origin {
  /**
   * Normalised, with forward slashes, and inside the repository; `.` is its root. With `refAndPath` it is a guess,
   * and the pin has the real one.
   */
  path: string;
  /** What stood before the `@` in the URL: `TOKEN` or `USER:TOKEN`. Sensitive. */
  token?: string;
}

/** Sources with the same key share one commit within an environment. */
export function originKey({ store, url, ref, refAndPath, updatedCommit }: Origin): string {
  return JSON.stringify([store, ref?.type, ref?.name, url, refAndPath, updatedCommit]);
}

export function parseOriginKey(key: string): Origin {
  const parts = (JSON.parse(key) as (string | null)[]).map((part) => part ?? undefined);
  const [store, type, name, url, refAndPath, updatedCommit] = parts;
  const ref = name === undefined ? undefined : ({ type, name } as Origin['ref']);
  return { store, ref, url, refAndPath, updatedCommit };
}

/** The same as a digest, for plain columns, since a ref may be made from a secret. */
export function pinKey(origin: Origin): string {
  return createHash('sha256').update(originKey(origin)).digest('hex');
}
