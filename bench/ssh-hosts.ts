import { join } from 'node:path';
import { execa } from 'execa';
import { freePort, prepareSshd } from '../test/support/sshd-command.ts';
import type { Bench } from './row.ts';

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
  const command = await prepareSshd({
    ...{ folder: home, home, users: ['deploy'], passwordHash: '*' },
    ...{ hostKey: key, authorizedKeys: `${key}.pub` },
  });
  const port = await freePort();
  const sshd = execa({ reject: false })`${command} -p ${port}`;
  bench.defer(() => (sshd.kill(), sshd));
  await new Promise<void>((resolve, reject) => {
    sshd.stderr.on('data', (chunk: Buffer) => chunk.includes('Server listening') && resolve());
    void sshd.then(({ stderr }) => reject(new Error(`sshd did not start: ${stderr}`)));
  });
  return port;
}
