import { writeFile } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { RemoteUrl } from '../blueprint/remote-url.ts';
import type { Mirror } from './mirror.ts';

// Both are relative to the mirror, because ssh would expand a space, `%` or `$` in the data directory's path.
const ACCEPTED_KEYS = '../../known_hosts';
export const PINNED_KEYS = 'pinned-hosts';

const TOOL_OPTIONS = { reject: false, stdin: 'ignore', timeout: 20_000 } as const;

/**
 * The options that hold a host to the keys which the server's user or machine has for it, or else to its first key.
 * ssh takes a key that any of its files has, so for a pinned host it must not read the keys that were once accepted.
 */
export async function hostKeyOptions({ gitDir, remote }: Mirror, url: RemoteUrl): Promise<string> {
  const settings = await readSshSettings(url, remote.connected);
  const lines = await findKnownKeys(settings);
  await writeFile(join(gitDir, PINNED_KEYS), lines.map((line) => `${line}\n`).join(''));
  const isPinned = lines.some((line) => !line.startsWith('@revoked'));
  const checking = isPinned || settings.get('stricthostkeychecking') === 'true' ? 'yes' : 'accept-new';
  const files = isPinned ? PINNED_KEYS : `${ACCEPTED_KEYS} ${PINNED_KEYS}`;
  return `-o StrictHostKeyChecking=${checking} -o 'UserKnownHostsFile=${files}'`;
}

/** What ssh would use, with the aliases in its configuration resolved. */
async function readSshSettings({ host, user }: RemoteUrl, useConfig: boolean): Promise<Map<string, string>> {
  const target = `ssh://${user === undefined ? '' : `${user}@`}${host}`;
  const { stdout } = await execa(
    'ssh',
    ['-G', ...(useConfig ? [] : ['-F', '/dev/null']), target],
    TOOL_OPTIONS,
  );
  return new Map([...stdout.matchAll(/^(\w+) (.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
}

async function findKnownKeys(settings: Map<string, string>): Promise<string[]> {
  const [host = '', port = '22'] = [settings.get('hostname'), settings.get('port')];
  const name = settings.get('hostkeyalias') ?? (port === '22' ? host : `[${host}]:${port}`);
  const listed = ['userknownhostsfile', 'globalknownhostsfile']
    .flatMap((setting) => settings.get(setting)?.split(/ (?=[/~])/) ?? [])
    .map((file) => file.replace(/^~(?=\/)/, () => userInfo().homedir));
  // ssh takes the home from the user's account, which a service's HOME may differ from.
  const files = new Set([...listed, join(homedir(), '.ssh', 'known_hosts')]);
  const found = await Promise.all(
    [...files].map((file) => execa('ssh-keygen', ['-F', name, '-f', file], TOOL_OPTIONS)),
  );
  return found.flatMap(({ stdout }) => stdout.split('\n').filter((line) => /^[^#]/.test(line)));
}
