/** The address of a repository on another machine, taken apart. */
export interface RemoteUrl {
  scheme: 'https' | 'http' | 'ssh' | 'git';
  /** In lower case, with the port unless it is the scheme's own. */
  host: string;
  /** For SSH. */
  user?: string;
  /** What precedes the path, without any token: `https://host/` or `git@host:`. */
  base: string;
  path: string;
  /** What stood before the `@` of an HTTP URL, still percent-encoded. */
  token?: string;
}

const HOST = String.raw`(?:\w[\w.-]*|\[[\da-f:.]+\])`;
const WITH_SCHEME = new RegExp(String.raw`^(https?|ssh|git)://(?:([^/]*)@)?(${HOST}(?::\d+)?)/(.*)$`, 'i');
const SCP_STYLE = /^(?:(\w[\w.+-]*)@)?(?!(?:https?|ssh|git|file|builtin):)(\w[\w.-]*):(?![:-]|\/\/)(.+)$/i;
const TOKEN_USERS = new Map([
  ['github.com', 'x-access-token'],
  ['bitbucket.org', 'x-token-auth'],
]);
const DEFAULT_PORTS = { https: ':443', http: ':80', ssh: ':22', git: ':9418' };

/** Undefined for a local path, and for whatever git or ssh could take for an option or a command. */
export function parseRemoteUrl(text: string): RemoteUrl | undefined {
  if (/\p{Cc}/u.test(text)) return undefined;
  const [, written, userInfo = '', address = '', path = ''] = WITH_SCHEME.exec(text) ?? [];
  if (written === undefined) return parseScpStyle(text);
  const scheme = written.toLowerCase() as RemoteUrl['scheme'];
  const port = DEFAULT_PORTS[scheme];
  const host = (address.endsWith(port) ? address.slice(0, -port.length) : address).toLowerCase();
  const parts = { scheme, host, base: `${scheme}://${host}/`, path };
  if (userInfo === '') return parts;
  if (scheme.startsWith('http')) return { ...parts, token: userInfo };
  if (!/^\w[\w.+-]*$/.test(userInfo)) return undefined;
  return { ...parts, user: userInfo, base: `${scheme}://${userInfo}@${host}/` };
}

/** A token is `PASSWORD` or `USER:PASSWORD`. Some hosts take it as the user, beside a password that says nothing. */
export function splitToken(token: string): { username?: string; password: string } {
  const [first = '', ...rest] = token.split(':').map(decodePercents);
  const second = rest.join(':');
  if (second === '' || second === 'x-oauth-basic') return { password: first };
  return { ...(first !== '' && { username: first }), password: second };
}

/** The user name that a git host wants beside a token. */
export function tokenUserAt(host: string): string {
  return TOKEN_USERS.get(host) ?? 'oauth2';
}

/** Text that is not well encoded means itself. */
export function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function parseScpStyle(text: string): RemoteUrl | undefined {
  const [, user, written, path = ''] = SCP_STYLE.exec(text) ?? [];
  if (written === undefined) return undefined;
  const host = written.toLowerCase();
  return { scheme: 'ssh', host, user, base: `${user === undefined ? '' : `${user}@`}${host}:`, path };
}
