import { lstat, readdir, readFile, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { tools } from './sshd-command.ts';
import { requireTool } from './tools.ts';

/** In namespaces of its own, so that its name, its accounts and its sudo exist for this sshd alone. */
const SET_UP = `set -e
srv=$1 usr=$2 key=$3; shift 3
mount -t tmpfs none /run
mount -t tmpfs none /var/log
mkdir /run/sshd /run/upper /run/work
mount -t overlay none -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc
mount -t overlay none -o "ro,lowerdir=$usr:/usr" /usr
mount --bind "$srv" /srv
install -d -o 4242 -g 4242 /run/home /run/home/.ssh
echo "$key" >/run/home/.ssh/authorized_keys
printf '%s\\n' 'deploy:*:4242:4242::/run/home:/bin/bash' 'app:*:4243:4243::/srv:/bin/sh' 'sshd:*:4244:4244::/run/sshd:/bin/false' >>/etc/passwd
printf '%s\\n' 'Defaults !fqdn, !pam_acct_mgmt, !pam_session, !pam_setcred, secure_path="/usr/sbin:/usr/bin:/bin"' 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers
chmod 440 /etc/sudoers
exec "$@"`;

/** The command, less its port, for an sshd on loopback with real accounts and the real sudo. It takes root. */
export function sshdWithSudo({ srv, publicKey, hostKey }: Record<'srv' | 'publicKey' | 'hostKey', string>) {
  const settings = [
    `HostKey=${hostKey}`,
    'ListenAddress=127.0.0.1',
    'PidFile=none',
    'StrictModes=no',
    'Subsystem=sftp internal-sftp',
  ];
  return [
    ...[
      'unshare',
      '--mount',
      '--uts',
      'sh',
      '-c',
      SET_UP,
      'sh',
      srv,
      requireTool('sudo/debian/usr'),
      publicKey,
    ],
    ...[join(tools, 'bin/sshd'), '-D', '-e', '-f', '/dev/null', ...settings.flatMap((each) => ['-o', each])],
  ];
}

/** Empties a host's /srv, and gives each file's owner, mode and content, and each link's target. */
export async function takeFiles(srv: string) {
  const files: Record<string, string> = {};
  for (const name of await readdir(srv, { recursive: true })) {
    const path = join(srv, name);
    const stats = await lstat(path);
    if (stats.isSymbolicLink()) files[name] = await readlink(path);
    if (stats.isFile())
      files[name] = `${stats.uid} ${(stats.mode & 0o777).toString(8)} ${await readFile(path, 'utf8')}`;
  }
  for (const name of await readdir(srv)) await rm(join(srv, name), { recursive: true });
  return files;
}
