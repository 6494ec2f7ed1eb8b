import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Run } from '../run.ts';
import { sshConfigFor } from './settings.ts';

/** How one run reaches its hosts. */
export interface Ssh {
  /** For scripts, installers and the playbook alike. */
  env: Record<string, string>;
  config: string;
  sockets: string;
  close(): Promise<void>;
}

export async function openSsh(run: Run): Promise<Ssh> {
  await mkdir(join(run.home, '.ssh'), { recursive: true, mode: 0o700 });
  const config = join(run.scratch, 'ssh_config');
  await writeFile(config, sshConfigFor(run.home), { mode: 0o600 });
  // A socket's path fails past about 100 bytes, which rules out the workspace, and macOS's TMPDIR.
  const sockets = await mkdtemp('/tmp/grainyard-');
  return { env: {}, config, sockets, close: () => rm(sockets, { recursive: true, force: true }) };
}
