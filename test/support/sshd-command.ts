import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const tools = fileURLToPath(new URL('../../.tools/sshd', import.meta.url));

interface Host {
  /** Takes its `passwd` and `group`. */
  folder: string;
  home: string;
  users: string[];
  passwordHash: string;
  hostKey: string;
  authorizedKeys: string;
  /** For its sessions, as NAME=VALUE. */
  variables?: string[];
}

/** The command, less its port, for an unprivileged sshd on loopback whose users exist for it alone. */
export async function prepareSshd(host: Host): Promise<string[]> {
  const { folder, home, users, passwordHash, variables = [] } = host;
  // As root, sshd insists on the system's /run/sshd and on changing users.
  const isRoot = process.getuid?.() === 0;
  const [uid, gid] = isRoot ? ['1000', '1000'] : [String(process.getuid?.()), String(process.getgid?.())];
  const unprivileged = isRoot ? ['unshare', '--user', `--map-user=${uid}`, `--map-group=${gid}`] : [];
  const passwd = users.map((user) => `${user}:${passwordHash}:${uid}:${gid}::${home}:/bin/sh\n`);
  await writeFile(join(folder, 'passwd'), passwd.join(''));
  await writeFile(join(folder, 'group'), `deploy:x:${gid}:\n`);

  const accounts = Object.entries(accountsIn(folder)).map((entry) => entry.join('='));
  const settings = [
    `HostKey=${host.hostKey}`,
    `AuthorizedKeysFile=${host.authorizedKeys}`,
    `SetEnv=${[...variables, ...accounts].map((each) => `"${each}"`).join(' ')}`,
    ...['ListenAddress=127.0.0.1', 'PidFile=none', 'StrictModes=no', 'Subsystem=sftp internal-sftp'],
  ].flatMap((setting) => ['-o', setting]);
  return [
    ...unprivileged,
    'env',
    ...accounts,
    join(tools, 'bin/sshd'),
    '-D',
    '-e',
    '-f',
    '/dev/null',
    ...settings,
  ];
}

/** The variables with which a program takes `passwd` and `group` in the folder for the machine's accounts. */
export function accountsIn(folder: string): Record<string, string> {
  return {
    LD_PRELOAD: join(tools, 'lib/libnss_wrapper.so'),
    NSS_WRAPPER_PASSWD: join(folder, 'passwd'),
    NSS_WRAPPER_GROUP: join(folder, 'group'),
  };
}
