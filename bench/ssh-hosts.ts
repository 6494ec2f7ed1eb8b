import { chmod, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { freePort } from '../test/support/ports.ts';
import { sshdWithSudo } from '../test/support/sudo-host.ts';
import { addLatency } from './latency.ts';
import type { Bench } from './row.ts';

/** sshds on loopback, with that round trip. Gives each one's port and /srv, and the file of the key that they accept. */
export async function startHosts(bench: Bench, count: number, roundTripMs: number) {
  const key = join(await bench.folder(), 'key');
  await execa('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const hosts = [];
  for (let index = 0; index < count; index++) {
    const srv = await bench.folder();
    await chmod(srv, 0o777);
    const port = await startSshd(bench, srv, key);
    hosts.push({ srv, port: roundTripMs > 0 ? await addLatency(bench, port, roundTripMs) : port });
  }
  return { hosts, key };
}

async function startSshd(bench: Bench, srv: string, key: string): Promise<number> {
  const command = sshdWithSudo({ srv, hostKey: key, publicKey: await readFile(`${key}.pub`, 'utf8') });
  const port = await freePort();
  const sshd = execa({ reject: false })`${command} -p ${port}`;
  bench.defer(() => (sshd.kill(), sshd));
  await new Promise<void>((resolve, reject) => {
    sshd.stderr.on('data', (chunk: Buffer) => chunk.includes('Server listening') && resolve());
    void sshd.then(({ stderr }) => reject(new Error(`sshd did not start, which takes root: ${stderr}`)));
  });
  return port;
}
