import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Workspace } from '../sdk/workspace.ts';

const privateFolder = '/var/run/grainyard-ssh';
const longestExitMs = 5000;

interface Sockets {
  /** As the run's commands see it: short, and with nothing that a shell would need quoted. */
  folder: string;
  /** The same folder, as the agent sees it. */
  source: string;
  /** Whether the run has namespaces. */
  isolated: boolean;
  close: () => Promise<void>;
}

/** A socket's path fails past about 100 bytes, which rules out the workspace, and macOS's TMPDIR. */
export async function openSockets(workspace: Workspace): Promise<Sockets> {
  const source = await workspace.overlay(privateFolder);
  // An isolated run's processes end with it.
  if (source) return { folder: privateFolder, source, isolated: true, close: () => Promise.resolve() };
  if (workspace.isolated) return linkFromTmp(join(workspace.scratch, 'sockets'));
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

/** Landlock keeps other runs out of the workspace, and not out of /tmp. */
async function linkFromTmp(source: string): Promise<Sockets> {
  const folder = `/tmp/grainyard-${randomBytes(6).toString('hex')}`;
  await mkdir(source);
  await symlink(source, folder);
  return { folder, source, isolated: false, close: () => rm(folder, { force: true }) };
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
