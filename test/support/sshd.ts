import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { type HostKey } from '../../src/protocol/messages.ts';
import { temporaryFolder } from './grain.ts';
import { freePort } from './ports.ts';
import { prepareSshd, tools } from './sshd-command.ts';

/** Of both users, for logging in and for sudo. */
export const password = 'open sesame';
const passwordHash =
  '$6$grainyard$ufz/7LwU9G5Ie30Mr/1LLX6vS.gvhaoPhExcd/zPz7euxYfTdKHmmYECOWzqsiYZuS/rKVd2QAZp8zyTST2o./';

/** The real one needs root and the machine's accounts. This one prompts and complains as it does. */
const sudo = `#!/bin/sh
while getopts HSnp:u: option; do
  case $option in n) silent=1 ;; p) prompt=$OPTARG ;; u) user=$OPTARG ;; esac
done
shift $((OPTIND - 1))
if [ -n "$silent" ]; then echo 'sudo: a password is required' >&2; exit 1; fi
printf %s "$prompt" >&2
read -r given
echo >&2
if [ "$given" != '${password}' ]; then echo 'Sorry, try again.' >&2; exit 1; fi
USER=$user exec "$@"
`;

/** `path` and `${path}.pub` hold it too. */
export async function makeKey(...options: string[]) {
  const path = join(await temporaryFolder(), 'key');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', path, ...options]);
  return { path, privateKey: await readFile(path, 'utf8'), publicKey: await readFile(`${path}.pub`, 'utf8') };
}

/** A PATH on which the Ansible in `bin` also finds sshpass. */
export function pathWithSshpass(bin: string): string {
  return [bin, process.env.PATH, join(tools, 'bin')].join(delimiter);
}

export type SshHost = Awaited<ReturnType<typeof startSshd>>;

/**
 * An unprivileged sshd on loopback, until the test ends. Its users, `deploy` and `other`, exist for it alone and
 * accept the given keys. Their sessions have `name` in `$MACHINE`. `within` starts it in another network.
 */
export async function startSshd(
  machine: string | { name: string; within: string[] },
  ...keys: { publicKey: string }[]
) {
  const { name, within } = typeof machine === 'string' ? { name: machine, within: [] } : machine;
  const folder = await temporaryFolder();
  const home = join(folder, 'home');
  const hostKey = await makeKey();
  const authorizedKeys = join(folder, 'authorized_keys');
  await mkdir(home);
  await writeFile(authorizedKeys, keys.map(({ publicKey }) => publicKey).join(''));
  await writeFile(join(folder, 'sudo'), sudo, { mode: 0o700 });
  const { port, log, reload } = await listen([
    ...within,
    ...(await prepareSshd({
      ...{ folder, home, passwordHash, authorizedKeys },
      users: ['deploy', 'other'],
      hostKey: hostKey.path,
      variables: [`MACHINE=${name}`, `PATH=${folder}:/usr/bin:/bin`],
    })),
  ]);

  const known = ({ publicKey }: typeof hostKey): HostKey => {
    const [type = '', key = ''] = publicKey.split(' ');
    return { host: `[127.0.0.1]:${String(port)}`, type, key };
  };
  return {
    port,
    home,
    log,
    hostKey: known(hostKey),
    /** As if the machine were replaced. Gives the new key. */
    async changeHostKey() {
      const next = await makeKey();
      for (const ending of ['', '.pub']) await copyFile(next.path + ending, hostKey.path + ending);
      await reload();
      return known(next);
    },
    connections: () => countConnections(port),
    /** For an inventory. */
    vars: { ansible_host: '127.0.0.1', ansible_port: port },
  };
}

/** From the kernel, since sshd does not log every way in which a connection ends. */
async function countConnections(port: number): Promise<number> {
  const local = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const rows = (await readFile('/proc/net/tcp', 'utf8')).split('\n').map((row) => row.trim().split(/ +/));
  return rows.filter(([, address, , state]) => address?.endsWith(local) && state === '01').length;
}

interface Listener {
  port: number;
  log: () => string;
  reload: () => Promise<void>;
}

export async function listen(command: string[]): Promise<Listener> {
  const port = await freePort();
  const [file = '', ...args] = command;
  const sshd = execa(file, [...args, '-p', String(port)], { reject: false, buffer: false, stdin: 'ignore' });
  onTestFinished(() => void sshd.kill());
  let log = '';
  const listening = new Promise<true>((resolve) => {
    sshd.stderr.on('data', (chunk: Buffer) => {
      log += chunk.toString();
      if (log.includes('Server listening')) resolve(true);
    });
  });
  async function reload() {
    const from = log.length;
    sshd.kill('SIGHUP');
    await expect.poll(() => log.slice(from)).toContain('Server listening');
  }
  if ((await Promise.race([listening, sshd])) === true) return { port, log: () => log, reload };
  // Another process may have taken the port in between.
  if (log.includes('Address already in use')) return listen(command);
  throw new Error(`sshd did not start; "npm test" installs it. ${log}`);
}
