import { Refusal } from '../problem.ts';

/** Each server reads this as its own copy of the bundled examples. */
export const EXAMPLES_URL = 'builtin:examples';

const MAX_URL_LENGTH = 2000;
const MAX_NAME_LENGTH = 200;
const NETWORK_URL = /^(https?|ssh|git):\/\/(?:([^/]*)@)?(?:\w[\w.-]*|\[[\da-fA-F:.]+\])(?::\d+)?(?:\/|$)/;
const SCP_STYLE = /^(?:\w[\w.+-]*@)?(?!(?:https?|ssh|git|file|builtin):)\w[\w.-]*:(?![:-]|\/\/)[^@]+$/;
const PASSWORD = /^(?:\w+:\/\/)?[^/:@]*:(?!\/\/)[^@]*@/;
/** What `git check-ref-format --branch` refuses. */
const BAD_BRANCH = /^$|^-|(^|\/)[./]|[./]$|\.lock(\/|$)|\.\.|@\{|[\p{Cc} ~^:?*[\\]/u;

export function isLocal(url: string): boolean {
  return url.startsWith('/') || url.startsWith('file:///');
}

/** Never repeats the URL, which may hold a secret in a place where none is expected. */
export function checkUrl(url: string): void {
  const printable = url.length <= MAX_URL_LENGTH && !/\p{Cc}/u.test(url);
  if (printable && (url === EXAMPLES_URL || isLocal(url))) return;
  const [, scheme, user] = NETWORK_URL.exec(url) ?? [];
  // Over HTTP a token is often given as the user's name, or in the query.
  const mayHoldToken = scheme?.startsWith('http') && (user !== undefined || url.includes('?'));
  if (mayHoldToken || PASSWORD.test(url)) {
    throw new Refusal('invalid', {
      code: 'secret_in_url',
      message: 'The repository URL holds a user name, password or token, which would be stored in the clear.',
      hint: 'Leave it out. For a private repository, give access_token or credential_name.',
      path: 'repository_url',
    });
  }
  const wellFormed = scheme ? !user?.startsWith('-') : SCP_STYLE.test(url);
  if (printable && wellFormed) return;
  throw new Refusal('invalid', {
    code: 'invalid_repository_url',
    message: 'The repository URL is in no form that Grainyard can fetch from.',
    hint: 'Use https://, http://, ssh://, git://, user@host:path, file:/// or an absolute path on the server.',
    path: 'repository_url',
  });
}

export function checkBranch(branch: string): void {
  if (branch.length <= MAX_NAME_LENGTH && !BAD_BRANCH.test(branch)) return;
  throw new Refusal('invalid', {
    code: 'invalid_branch',
    message: `${JSON.stringify(branch.slice(0, MAX_NAME_LENGTH))} cannot be the name of a git branch.`,
    hint: "Name one branch, or leave it out to follow the repository's default branch.",
    path: 'branch',
  });
}

/** A name has to fit into one segment of a route. */
export function checkName(name: string): void {
  if (name.length <= MAX_NAME_LENGTH && name === name.trim() && !/^\.{0,2}$|[\p{Cc}/]/u.test(name)) return;
  throw new Refusal('invalid', {
    code: 'invalid_repository_name',
    message: `${JSON.stringify(name.slice(0, MAX_NAME_LENGTH))} cannot be the name of a repository.`,
    hint: `Use 1 to ${String(MAX_NAME_LENGTH)} characters, with no slash and no space at either end.`,
    path: 'repository_name',
  });
}
