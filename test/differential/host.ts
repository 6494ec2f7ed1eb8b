import { lstat, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../support/grain.ts';
import { tools } from '../support/sshd-command.ts';
import { listen, makeKey } from '../support/sshd.ts';
import { requireTool } from '../support/tools.ts';

/** In a mount namespace of its own, so that its accounts and its sudo exist for this sshd alone. */
const SET_UP = `set -e
srv=$1 usr=$2 key=$3; shift 3
mount -t tmpfs none /run
mkdir /run/sshd /run/upper /run/work
mount -t overlay none -o lowerdir=/etc,upperdir=/run/upper,workdir=/run/work /etc
mount -t overlay none -o "ro,lowerdir=$usr:/usr" /usr
mount --bind "$srv" /srv
install -d -o 4242 -g 4242 /run/home /run/home/.ssh
echo "$key" >/run/home/.ssh/authorized_keys
printf '%s\\n' 'deploy:*:4242:4242::/run/home:/bin/sh' 'app:*:4243:4243::/srv:/bin/sh' 'sshd:*:4244:4244::/run/sshd:/bin/false' >>/etc/passwd
printf '%s\\n' 'Defaults !fqdn, !pam_acct_mgmt, !pam_session, !pam_setcred' 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers
chmod 440 /etc/sudoers
exec "$@"`;

/** An SSH host on loopback with real accounts and the real sudo, until the test ends. Only root can write to its /srv. */
export async function startHost({ publicKey }: { publicKey: string }) {
  const srv = join(await temporaryFolder(), 'srv');
  await mkdir(srv, { mode: 0o755 });
  const settings = [
    `HostKey=${(await makeKey()).path}`,
    'ListenAddress=127.0.0.1',
    'PidFile=none',
    'StrictModes=no',
    'Subsystem=sftp internal-sftp',
  ];
  const { port } = await listen([
    ...['unshare', '--mount', 'sh', '-c', SET_UP, 'sh', srv, requireTool('sudo/debian/usr'), publicKey],
    ...[join(tools, 'bin/sshd'), '-D', '-e', '-f', '/dev/null', ...settings.flatMap((each) => ['-o', each])],
  ]);
  return {
    port,
    /** Empties /srv, and gives each file's owner, mode and content. */
    async takeFiles() {
      const files = {};
      for (const name of await readdir(srv, { recursive: true })) {
        const stats = await lstat(join(srv, name));
        if (stats.isFile())
          files[name] =
            `${stats.uid} ${(stats.mode & 0o777).toString(8)} ${await readFile(join(srv, name), 'utf8')}`;
      }
      for (const name of await readdir(srv)) await rm(join(srv, name), { recursive: true });
      return files;
    },
  };
}
