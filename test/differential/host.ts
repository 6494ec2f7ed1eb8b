import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../support/grain.ts';
import { listen, makeKey } from '../support/sshd.ts';
import { sshdWithSudo, takeFiles } from '../support/sudo-host.ts';

/** An SSH host on loopback with real accounts and the real sudo, until the test ends. Only root can write to its /srv. */
export async function startHost({ publicKey }: { publicKey: string }) {
  const srv = join(await temporaryFolder(), 'srv');
  await mkdir(srv, { mode: 0o755 });
  const { port } = await listen(sshdWithSudo({ srv, publicKey, hostKey: (await makeKey()).path }));
  return {
    port,
    takeFiles: () => takeFiles(srv),
    /** The command lines of the processes that logins have started. */
    async listProcesses() {
      const found = [];
      for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
        const read = (name: string) => readFile(`/proc/${pid}/${name}`, 'utf8').catch(() => '');
        if ((await read('mountinfo')).includes(srv)) found.push(await read('cmdline'));
      }
      return found.filter((command) => command && !command.includes('sshd'));
    },
  };
}
