import { posix } from 'node:path';
import type { Problem } from '../problem.ts';

const DIRECT_URL =
  /^(?:[a-z][a-z0-9+.-]*:\/\/|git::|[\w.-]+@[\w.-]+:|(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com|raw\.githubusercontent\.com)\/)|\.git\/\//i;

/** Backslashes are separators, and a leading slash stands for the repository's root. */
export function normalisePath(path: string): string {
  const relative = path.trim().replaceAll('\\', '/').replace(/^\/+/, '');
  return posix.normalize(relative).replace(/\/$/, '');
}

/** Why `path` cannot be within a repository, if it cannot. Messages quote `written`, but never a URL: it may hold a token. */
export function checkPath(path: string, written: string): Problem | undefined {
  if (DIRECT_URL.test(path.trim())) {
    return {
      code: 'unsupported_feature',
      message: 'A URL as a source path is not supported yet.',
      hint: 'Connect the repository, name it in "store", and give the path within it.',
    };
  }
  const normal = normalisePath(path);
  if (normal === '..' || normal.startsWith('../')) {
    return {
      code: 'path_escapes_repository',
      message: `The path "${written}" leaves its repository.`,
      hint: 'Paths start at the root of the repository. Use "store" to name another repository.',
    };
  }
  if (path.trim() === '' || normal.startsWith('-') || /\p{Cc}/u.test(normal)) {
    return {
      code: 'invalid_path',
      message: `The path ${JSON.stringify(written)} is empty, starts with "-" or holds a control character.`,
      hint: 'Give a path from the root of the repository, or "." for the root itself.',
    };
  }
  return undefined;
}
