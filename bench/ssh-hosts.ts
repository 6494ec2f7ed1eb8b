import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { Bench } from './row.ts';

const tools = fileURLToPath(new URL('../.tools/sshd', import.meta.url));

/** Unprivileged sshds on loopback. Gives them as an inventory's `hosts`, and the file of the key that they accept. */
export async function startHosts(bench: Bench, count: number): Promise<{ hosts: object; key: string }> {
  const key = join(await bench.folder(), 'key');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const hosts: Record<string, object> = {};
  for (let index = 0; index < count; index++) {
    const port = await startSshd(bench, key);
    hosts[`host${index}`] = { ansible_host: '127.0.0.1', ansible_port: port, ansible_user: 'deploy' };
  }
  return { hosts, key };
}

async function startSshd(bench: Bench, key: string): Promise<number> {
  const home = await bench.folder();
  // As root, sshd insists on the system's /run/sshd and on changing users.
  const isRoot = process.getuid?.() === 0;
  const [uid, gid] = isRoot ? [1000, 1000] : [process.getuid?.(), process.getgid?.()];
  const unprivileged = isRoot ? ['unshare', '--user', `--map-user=${uid}`, `--map-group=${gid}`] : [];
  await writeFile(join(home, 'passwd'), `deploy:*:${uid}:${gid}::${home}:/bin/sh\n`);
  await writeFile(join(home, 'group'), `deploy:x:${gid}:\n`);
  const accounts = [
    `LD_PRELOAD=${tools}/lib/libnss_wrapper.so`,
    `NSS_WRAPPER_PASSWD=${home}/passwd`,
    `NSS_WRAPPER_GROUP=${home}/group`,
  ];
  const port = await freePort();
  const settings = [
    ...[`HostKey=${key}`, `AuthorizedKeysFile=${key}.pub`, `ListenAddress=127.0.0.1:${port}`],
    ...['PidFile=none', 'StrictModes=no', 'PasswordAuthentication=no', 'Subsystem=sftp internal-sftp'],
    `SetEnv=${accounts.map((each) => `"${each}"`).join(' ')}`,
  ].flatMap((setting) => ['-o', setting]);
  const command = [...unprivileged, 'env', ...accounts, `${tools}/bin/sshd`];
  const sshd = execa({ reject: false })`${command} -D -e -f /dev/null ${settings}`;
  bench.defer(() => (sshd.kill(), sshd));
  await new Promise<void>((resolve, reject) => {
    sshd.stderr.on('data', (chunk: Buffer) => chunk.includes('Server listening') && resolve());
    void sshd.then(({ stderr }) => reject(new Error(`sshd did not start: ${stderr}`)));
  });
  return port;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
