import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { execa } from 'execa';
import type { Workspace } from '../../workspace.ts';

const privateFolder = '/var/run/grainyard-ssh';
const longestExitMs = 5000;

interface Sockets {
  /** As the run's commands see it: short, and with nothing that a shell would need quoted. */
  folder: string;
  /** The same folder, as the agent sees it. */
  source: string;
  isolated: boolean;
  close: () => Promise<void>;
}

/** A socket's path fails past about 100 bytes, which rules out the workspace, and macOS's TMPDIR. */
export async function openSockets(workspace: Workspace): Promise<Sockets> {
  const source = await workspace.overlay(privateFolder);
  // An isolated run's processes end with it.
  if (source) return { folder: privateFolder, source, isolated: true, close: () => Promise.resolve() };
  const folder = await mkdtemp('/tmp/grainyard-');
  return {
    folder,
    source: folder,
    isolated: false,
    async close() {
      await stopMasters(folder, workspace.env);
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** Not through the workspace, which runs nothing after a cancel. */
async function stopMasters(folder: string, env: Workspace['env']): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  for (const { name } of entries.filter((entry) => entry.isSocket())) {
    await execa('ssh', ['-F', '/dev/null', '-S', `${folder}/${name}`, '-O', 'exit', 'unused.invalid'], {
      env,
      extendEnv: false,
      stdio: 'ignore',
      timeout: longestExitMs,
      reject: false,
    });
  }
}
