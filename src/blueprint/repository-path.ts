import { posix } from 'node:path';
import type { Problem } from '../problem.ts';
import { isDirectUrl, parseDirectUrl } from './direct-url.ts';

/** Backslashes are separators, and a leading slash stands for the repository's root. */
export function normalisePath(path: string): string {
  const relative = path.trim().replaceAll('\\', '/').replace(/^\/+/, '');
  return posix.normalize(relative).replace(/\/$/, '');
}

/** Why a source's `path` cannot be used, if it cannot. Messages quote `written`, but never a URL: it may hold a token. */
export function checkPath(path: string, written: string): Problem | undefined {
  if (!isDirectUrl(path)) return checkInnerPath(path, isDirectUrl(written) ? undefined : written);
  const source = parseDirectUrl(path);
  if (source) return checkInnerPath(source.path);
  return {
    code: 'invalid_source_url',
    message: "The source's URL does not name a git repository on another machine.",
    hint: 'Write it as https://host/owner/repo.git//path. For a repository on the server, connect it and name it in "store".',
  };
}

/** Why `path` cannot be within a repository. Without `written` it is part of a URL. */
export function checkInnerPath(path: string, written?: string): Problem | undefined {
  const normal = normalisePath(path);
  const subject =
    written === undefined ? "The path in the source's URL" : `The path ${JSON.stringify(written)}`;
  if (normal === '..' || normal.startsWith('../')) {
    return {
      code: 'path_escapes_repository',
      message: `${subject} leaves its repository.`,
      hint: 'Paths start at the root of the repository. Use "store" to name another repository.',
    };
  }
  if (path.trim() === '' || normal.startsWith('-') || /\p{Cc}/u.test(normal)) {
    return {
      code: 'invalid_path',
      message: `${subject} is empty, starts with "-" or holds a control character.`,
      hint: 'Give a path from the root of the repository, or "." for the root itself.',
    };
  }
  return undefined;
}
