import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parseRemoteUrl, tokenUserAt } from '../blueprint/remote-url.ts';
import { writeUnlockedKey } from '../grains/sdk/ssh-key.ts';
import { type SshLogin } from '../protocol/credentials.ts';
import { isLocal } from './address.ts';
import { askGit, GitFailure, type GitOptions, runGit } from './git.ts';
import { hostKeyOptions } from './known-hosts.ts';
import type { Mirror } from './mirror.ts';
import type { Remote } from './remotes.ts';

// Relative to the mirror, because ssh would expand a space, `%` or `$` in the data directory's path.
const KEY_FILE = 'login-key';

const SSH = 'ssh -o BatchMode=yes -o ControlPath=none -o ConnectTimeout=20 -o ServerAliveInterval=20';
/** `printf` is built into the shell, so the password is in no process's arguments. */
const HELPER = String.raw`!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$LOGIN_USERNAME" "$LOGIN_PASSWORD"; }; f`;

/** Runs `git COMMAND… -- URL REST…` in a mirror, logged in to its remote. */
export function runGitAtRemote(
  mirror: Mirror,
  command: string[],
  rest: string[],
  options: GitOptions = {},
): Promise<Buffer> {
  const { url } = mirror.remote;
  // Git does not hand `-c` on to the process that reads a local repository, which may be another user's.
  const local = isLocal(url) ? ["--upload-pack=git -c 'safe.directory=*' upload-pack"] : [];
  return runGitLoggedIn(mirror, [...command, ...local, '--', url, ...rest], options);
}

export async function runGitLoggedIn(
  mirror: Mirror,
  args: string[],
  options: GitOptions = {},
): Promise<Buffer> {
  const { gitDir, remote } = mirror;
  const { login } = remote;
  const settings = settingsFor(remote).flatMap((setting) => ['-c', setting]);
  const keyFile = join(gitDir, KEY_FILE);
  try {
    if (login?.type === 'ssh') await writeKey(keyFile, login);
    return await runGit([...settings, ...args], {
      ...options,
      gitDir,
      cwd: gitDir,
      env: { ...environmentFor(remote), GIT_SSH_COMMAND: await sshCommand(mirror) },
      secrets: secretsOf(remote),
    });
  } finally {
    await rm(keyFile, { force: true });
  }
}

function settingsFor({ url, login, connected }: Remote): string[] {
  // An empty helper drops the machine's own, which would offer their logins and save ours.
  const alone = connected && !login ? [] : ['credential.helper='];
  if (login?.type !== 'token') return alone;
  // Bound to the host, so that a redirect to another gets no token.
  return [...alone, `credential.${parseRemoteUrl(url)?.base ?? url}.helper=${HELPER}`];
}

function environmentFor(remote: Remote): Record<string, string> {
  const { url, login, connected } = remote;
  return {
    GIT_ALLOW_PROTOCOL: isLocal(url) ? 'file' : 'https:http:ssh:git',
    ...(!connected && { HOME: '/dev/null', XDG_CONFIG_HOME: '/dev/null' }),
    ...(login && { LOGIN_USERNAME: usernameOf(remote) }),
    ...(login?.type === 'token' && { LOGIN_PASSWORD: login.password }),
  };
}

async function sshCommand(mirror: Mirror): Promise<string> {
  const { gitDir, remote } = mirror;
  if (isLocal(remote.url)) return SSH;
  // An `insteadOf` in git's configuration may lead to another host, or from HTTPS to SSH.
  const env = environmentFor(remote);
  const url = parseRemoteUrl(await askGit(['ls-remote', '--get-url', '--', remote.url], { gitDir, env }));
  const hostKeys = url?.scheme === 'ssh' ? await hostKeyOptions(mirror, url) : '-o StrictHostKeyChecking=yes';
  return [SSH, hostKeys, ...sshOptions(remote)].join(' ');
}

function sshOptions({ url, login, connected }: Remote): string[] {
  if (login?.type !== 'ssh') return connected ? [] : ['-F /dev/null -o PreferredAuthentications=none'];
  const user = login.username && parseRemoteUrl(url)?.user === undefined ? ['-l "$LOGIN_USERNAME"'] : [];
  return [`-i ${KEY_FILE} -o IdentitiesOnly=yes -o IdentityAgent=none`, ...user];
}

function usernameOf({ url, login }: Remote): string {
  return login?.username ?? tokenUserAt(parseRemoteUrl(url)?.host ?? '');
}

/** A host may repeat what it was sent. */
function secretsOf(remote: Remote): string[] {
  if (remote.login?.type !== 'token') return [];
  const { password } = remote.login;
  return [password, Buffer.from(`${usernameOf(remote)}:${password}`).toString('base64')];
}

async function writeKey(file: string, login: SshLogin): Promise<void> {
  const fault = await writeUnlockedKey(file, login, process.env.PATH);
  if (!fault) return;
  if (fault === 'tool_missing') throw new GitFailure('missing', 'OpenSSH is not installed on the server');
  const cause = fault === 'wrong_passphrase' ? 'its passphrase does not open' : 'OpenSSH cannot read';
  throw new GitFailure('bad_key', `the credential has a key that ${cause}`);
}
