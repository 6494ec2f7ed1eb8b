import type { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { DEFAULT_GRACE_SECONDS } from '../../grains/sdk/workspace.ts';

const here = fileURLToPath(new URL('.', import.meta.url));

/** A supervisor's process, whether it was started anew or forked from a warm runner. */
export interface Launched {
  requests: Writable;
  frames: Readable;
  /** Settles once it is gone, with what it wrote to its standard error, or why it never started. */
  ended: Promise<{ started: boolean; lastWords: string }>;
}

export function launchSupervisor(python: string, env: Record<string, string>): Launched {
  // Detached and never signalled by execa: it has to outlive Node to clean up after it.
  const child = execa(python, ['-I', '-S', ...entryArgs('main')], {
    env,
    extendEnv: false,
    detached: true,
    cleanup: false,
    reject: false,
    buffer: { stdout: false, stderr: true },
  });
  return {
    requests: child.stdin,
    frames: child.stdout,
    ended: child.then((result) => ({
      started: child.pid !== undefined,
      lastWords: result.stderr || (result.originalMessage ?? ''),
    })),
  };
}

/** For a Python that calls `main` in a module of `supervisor/`, and has neither that nor its directory on its path. */
export function entryArgs(module: 'main' | 'zygote'): string[] {
  const lines = [
    'import sys',
    'sys.path[:] = [sys.argv[1], *filter(None, sys.path)]',
    `from supervisor.${module} import main`,
    'del sys.path[0]',
    `main(${String(DEFAULT_GRACE_SECONDS)}, *sys.argv[2:])`,
  ];
  return ['-c', lines.join('; '), here];
}
