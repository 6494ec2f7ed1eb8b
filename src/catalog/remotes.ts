import { findCredential } from '../access/credentials.ts';
import { parseRemoteUrl, splitToken } from '../blueprint/remote-url.ts';
import type { Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { type SshLogin } from '../protocol/credentials.ts';
import type { Catalog } from './catalog.ts';

export const TOKEN_PURPOSE = 'repositoryToken';

type Login = { type: 'token'; username?: string; password: string } | ({ type: 'ssh' } & SshLogin);

/** Where git fetches from, and as whom. */
export interface Remote {
  /** Never holds a secret. */
  url: string;
  login?: Login;
  /** Whether the git and SSH set-up of the server's user applies. It may hold logins, so a URL must be connected to get it. */
  connected: boolean;
}

export async function remoteOfRepository(
  catalog: Catalog,
  {
    spaceId,
    url,
    accessToken,
    credentialName,
  }: Pick<Repository, 'spaceId' | 'url' | 'accessToken' | 'credentialName'>,
): Promise<Remote> {
  let login: Login | undefined;
  if (credentialName !== null) login = await credentialLogin(catalog, spaceId, credentialName);
  if (accessToken !== null) {
    login = { type: 'token', password: catalog.keyring.open(TOKEN_PURPOSE, accessToken) as string };
  }
  if (login) checkFit(login, url);
  return { url, login, connected: true };
}

/** A URL that a blueprint or a submodule names: with its own token, or else as the space has connected it. */
export async function remoteOfUrl(
  catalog: Catalog,
  spaceId: number,
  url: string,
  token?: string,
): Promise<Remote> {
  if (token !== undefined) {
    const login: Login = { type: 'token', ...splitToken(token) };
    checkFit(login, url);
    return { url, login, connected: false };
  }
  const all = await catalog.db.prisma.repository.findMany({ where: { spaceId }, orderBy: { name: 'asc' } });
  const identity = identityOf(url);
  const same = all.filter((repository) => identityOf(repository.url) === identity);
  const best =
    same.find(({ status }) => status === 'connected') ??
    same.find(({ accessToken, credentialName }) => (accessToken ?? credentialName) !== null) ??
    same[0];
  return best ? remoteOfRepository(catalog, best) : { url, connected: false };
}

/** The same for every spelling of a repository's URL, over HTTP or SSH. */
function identityOf(url: string): string {
  const remote = parseRemoteUrl(url);
  if (!remote) return url;
  const path = remote.path.replace(/^\/|\/$/g, '').replace(/\.git$/, '');
  return `${remote.host}/${path.toLowerCase()}`;
}

async function credentialLogin({ db, keyring }: Catalog, spaceId: number, name: string): Promise<Login> {
  const secret = await findCredential(db.prisma, keyring, spaceId, name);
  if (secret.type === 'ssh') return secret;
  if (secret.type === 'sourceControl')
    return { type: 'token', username: secret.username, password: secret.token };
  throw new Refusal('invalid', {
    code: 'invalid_login',
    message: `The credential "${name}" is of type ${secret.type}, which cannot log in to a repository.`,
    hint: 'Name a credential of type sourceControl or ssh.',
  });
}

function checkFit(login: Login, url: string): void {
  const refuse = (message: string, hint: string): Refusal =>
    new Refusal('invalid', { code: 'invalid_login', message, hint });
  const scheme = parseRemoteUrl(url)?.scheme;
  if (login.type === 'ssh' && scheme !== 'ssh') {
    throw refuse('An SSH key needs an SSH URL.', 'Use git@host:path or ssh://, or give a token.');
  }
  if (login.type === 'ssh') return;
  if (!scheme?.startsWith('http')) {
    throw refuse('A token needs an HTTP URL.', 'Use https://, or name a credential of type ssh.');
  }
  // Git reads a login line by line.
  if (/\p{Cc}/u.test(login.password + (login.username ?? ''))) {
    throw refuse('The token holds a line break or another control character.', 'Give the token alone.');
  }
}
