import { decodePercents, parseRemoteUrl, type RemoteUrl } from './remote-url.ts';
import type { Source } from './source.ts';

const KNOWN_HOST = String.raw`(?:www\.)?(?:github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com|raw\.githubusercontent\.com)`;
const ANY_HOST = String.raw`[\w-]+(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)`;
const SCHEME = /^[a-z][a-z\d+.-]*:\/\//i;
const URL_SIGNS = [
  SCHEME,
  /^\w+::|^file:|^[\w.+-]+@[\w.-]+:|\.git\/\//i,
  new RegExp(`^(?:[^/]*@)?${KNOWN_HOST}/`, 'i'),
  new RegExp(String.raw`^(?:[^/]*@)?${ANY_HOST}/.*(?:\.git(?:[/?]|$)|[?&]ref=|/-/|/_git/)`, 'i'),
];
const WITHOUT_SCHEME = new RegExp(`^(?:[^/]*@)?${ANY_HOST}/`);

/** Where a repository's name ends, tried in order. `link` is a ref followed by a path. */
const LAYOUTS: { host?: RegExp; pattern: RegExp }[] = [
  { host: /^raw\.githubusercontent\.com$/, pattern: /^(?<name>[^/]+\/[^/]+)\/(?<link>.+)$/ },
  { pattern: /^(?<name>.+?)\/\/(?<path>.*)$/ },
  { pattern: /^(?<name>.+?)\/-\/(?:blob|tree|raw)\/(?<link>.+)$/ },
  { pattern: /^(?<name>(?:[^/]+\/)?[^/]+\.git)(?:\/(?<path>.*))?$/ },
  { host: /^bitbucket\.org$/, pattern: /^(?<name>[^/]+\/[^/]+)\/src\/(?<link>.+)$/ },
  // Gitea and Forgejo
  {
    host: /^(?!github\.com$)/,
    pattern: /^(?<name>[^/]+\/[^/]+)\/(?:src|raw)\/(?:branch|tag|commit)\/(?<link>.+)$/,
  },
  { pattern: /^(?<name>[^/]+\/[^/]+)\/(?:blob|tree|raw)\/(?<link>.+)$/ },
  { pattern: /^(?<name>.+?\.git|(?:.+\/)?_git\/[^/]+)(?:\/(?<path>.*))?$/ },
  { pattern: /^(?<name>\/?[^/]+(?:\/[^/]+)?)(?:\/(?<path>.*))?$/ },
];

const MAX_LENGTH = 4000;
const AZURE_VERSIONS = { GB: 'branch', GT: 'tag', GC: 'commit' } as const;

/** Whether a source's path is meant as a URL, even as one that cannot be used. */
export function isDirectUrl(path: string): boolean {
  const text = withSlashes(path).slice(0, MAX_LENGTH);
  return URL_SIGNS.some((sign) => sign.test(text));
}

/** Undefined unless it names a repository on another machine. The path and the ref are yet to be checked. */
export function parseDirectUrl(written: string): Source | undefined {
  if (written.length > MAX_LENGTH) return undefined;
  const text = withSlashes(written).replace(/^git::/i, '');
  const isBare = !SCHEME.test(text) && WITHOUT_SCHEME.test(text) && !/^git@[^/]*:/.test(text);
  const remote = parseRemoteUrl(isBare ? `https://${text}` : text);
  if (!remote) return undefined;

  const [, location = '', search = ''] = /^([^?#]*)(?:\?([^#]*))?/.exec(remote.path) ?? [];
  // A plus is itself in a tag such as v1+build.
  const query = new URLSearchParams(search.replaceAll('+', '%2B'));
  const host = remote.host.replace(new RegExp(`^(?=${KNOWN_HOST}$)www\\.`), '');
  const layout = LAYOUTS.find((each) => (each.host?.test(host) ?? true) && each.pattern.test(location));
  const { name, path, link } = layout?.pattern.exec(location)?.groups ?? {};
  // An `@` this late is the end of a token that holds a slash.
  if (name === undefined || /[@\s]|(^|\/)\.\.?(\/|$)/.test(name)) return undefined;

  const base = remote.base.replace(remote.host, host.replace(/^raw\.githubusercontent\.com$/, 'github.com'));
  const token = tokenIn(remote, query);
  const place = link === undefined ? placeOf(path, query) : placeOfLink(link);
  return { url: base + name, ...place, ...(token !== undefined && { token }) };
}

function withSlashes(path: string): string {
  return path.trim().replaceAll('\\', '/');
}

function tokenIn({ token, path }: RemoteUrl, query: URLSearchParams): string | undefined {
  // The clone URLs of Azure DevOps and Bitbucket repeat the owner as the user.
  if (token !== undefined && !path.startsWith(`${token}/`)) return token;
  const given = query.get('private_token') ?? query.get('access_token') ?? query.get('token') ?? '';
  return given === '' ? undefined : encodeURIComponent(given);
}

function placeOf(inUrl: string | undefined, query: URLSearchParams): Source {
  const path = decodePercents(inUrl ?? '') || (query.get('path') ?? '') || '.';
  const name = query.get('ref') ?? '';
  if (name !== '') return { path, ref: { type: 'any', name } };
  const version = query.get('version') ?? '';
  const [, type] = Object.entries(AZURE_VERSIONS).find(([prefix]) => version.startsWith(prefix)) ?? [];
  return type === undefined ? { path } : { path, ref: { type, name: version.slice(2) } };
}

function placeOfLink(link: string): Source {
  const refAndPath = decodePercents(link).replace(/\/$/, '');
  return { refAndPath, path: refAndPath.replace(/^(?:refs\/(?:heads|tags)\/)?[^/]*\/?/, '') || '.' };
}
