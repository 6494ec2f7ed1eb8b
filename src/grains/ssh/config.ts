import { randomUUID } from 'node:crypto';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';

const stockKeys = ['id_ed25519', 'id_ecdsa', 'id_rsa'];
/** OpenSSH's own limit, less the levels that we add. */
const deepestInclude = 12;

interface Facts {
  knownHosts: string;
  keys: string[];
  username: string | undefined;
  home: string;
  /** The home of the agent's user, when the run may use what is in it. */
  userHome: string | undefined;
}

/**
 * Gives the text of the run's configuration, and puts what that includes in `folder`. OpenSSH ignores HOME, and
 * would otherwise use the keys, configuration and known hosts of the agent's user.
 */
export async function composeSshConfig(folder: string, facts: Facts): Promise<string> {
  const { knownHosts, keys, username, home, userHome } = facts;
  const inHomes = (name: string): string[] =>
    [home, ...(userHome ? [userHome] : [])].map((each) => join(each, '.ssh', name));
  const include = async (base: string, name: string): Promise<string> =>
    `Include ${quote(await copyConfig(join(base, name), { folder, base, home: userHome ?? home }))}`;

  // For each option the first value counts, except that identities add up.
  const lines = [
    ...keys.map((key) => `IdentityFile ${quotePath(key)}`),
    `Include ${quote(join(home, '.ssh', 'config'))}`,
    // New keys go to the first file alone.
    `UserKnownHostsFile ${[knownHosts, ...inHomes('known_hosts')].map(quotePath).join(' ')}`,
    'HashKnownHosts no',
    'CheckHostIP no',
    'UpdateHostKeys no',
    'ControlPath none',
    'StrictHostKeyChecking accept-new',
    ...(userHome ? [await include(join(userHome, '.ssh'), 'config')] : []),
    ...(username ? [`User ${quote(username)}`] : []),
    ...stockKeys.flatMap(inHomes).map((key) => `IdentityFile ${quotePath(key)}`),
    await include('/etc/ssh', 'ssh_config'),
  ];
  return `${lines.join('\n')}\n`;
}

interface Copying {
  folder: string;
  /** What relative names start from. */
  base: string;
  home: string;
}

/**
 * Copies a configuration with all that it includes. In a user namespace root's files belong to nobody, so ssh
 * refuses them; and it would look for relative names under the run's HOME.
 */
async function copyConfig(file: string, copying: Copying, depth = 0): Promise<string> {
  const text = depth < deepestInclude ? await readFile(file, 'utf8').catch(() => '') : '';
  const lines = [];
  for (const line of text.split('\n')) {
    const names = /^\s*Include[\s=]+([^#]*)/i.exec(line)?.[1];
    if (names === undefined) lines.push(line);
    for (const [name] of names?.matchAll(/"[^"]+"|\S+/g) ?? []) {
      for (const included of await expand(name.replaceAll('"', ''), copying)) {
        lines.push(`Include ${quote(await copyConfig(included, copying, depth + 1))}`);
      }
    }
  }
  const copy = join(copying.folder, `included-${randomUUID()}`);
  await writeFile(copy, `${lines.join('\n')}\n`, { mode: 0o600 });
  return copy;
}

async function expand(name: string, copying: Copying): Promise<string[]> {
  const path = name.startsWith('~/') ? join(copying.home, name.slice(2)) : resolve(copying.base, name);
  if (!/[*?]/.test(path)) return [path];
  const literal = basename(path).replace(/[\\^$.+()[\]{}|]/g, '\\$&');
  const pattern = new RegExp(`^(?!\\.)${literal.replaceAll('?', '.').replaceAll('*', '.*')}$`);
  const found = [];
  for (const parent of await expand(dirname(path), copying)) {
    const entries = await readdir(parent).catch(() => []);
    found.push(...entries.filter((entry) => pattern.test(entry)).map((entry) => join(parent, entry)));
  }
  return found.sort();
}

function quote(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&')}"`;
}

/** For the options in which "%" starts a token. */
function quotePath(path: string): string {
  return quote(path.replaceAll('%', '%%'));
}
