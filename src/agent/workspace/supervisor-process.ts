import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { readFrames } from './frames.ts';

const here = fileURLToPath(new URL('.', import.meta.url));
const entry = 'import sys; sys.path.append(sys.argv[1]); from supervisor.main import main; main()';

export interface SupervisorProcess {
  /** Sends a request, after the last one was answered. When it rejects, the run has no process left. */
  ask: (request: object, onOutput?: (chunk: Buffer) => void) => Promise<unknown>;
  /** Settles once the supervisor is gone and its output is through. */
  gone: Promise<unknown>;
}

export interface Supervision {
  /** The supervisor's whole environment, and the base of its commands'. */
  env: Record<string, string>;
  signal: AbortSignal;
  write: (chunk: Buffer) => Promise<void>;
}

/** Starts `supervisor/`, whose `__init__.py` lists the requests. An abort or a failing log stops it. */
export function startSupervisor(python: string, { env, signal, write }: Supervision): SupervisorProcess {
  signal.throwIfAborted();
  // Detached and never signalled by execa: it has to outlive Node to clean up after it.
  const child = execa(python, ['-I', '-S', '-c', entry, here], {
    env,
    extendEnv: false,
    detached: true,
    cleanup: false,
    reject: false,
    buffer: { stdout: false, stderr: true },
  });
  let asker:
    { resolve: (reply: unknown) => void; onOutput?: ((chunk: Buffer) => void) | undefined } | undefined;
  const stop = (): void => void child.stdin.end();

  async function relay(): Promise<void> {
    for await (const { kind, data } of readFrames(child.stdout)) {
      if (kind === 'o') asker?.onOutput?.(data);
      if (kind !== 'r') await write(data);
      else if (!signal.aborted) asker?.resolve(JSON.parse(data.toString()));
    }
  }

  /** Gives the reason why no further request can be answered. */
  async function watch(): Promise<unknown> {
    signal.addEventListener('abort', stop);
    const failure = await relay().catch((error: unknown) => error);
    signal.removeEventListener('abort', stop);
    stop();
    const result = await child;
    if (signal.aborted) return signal.reason;
    // One that never started has its streams destroyed; its result tells why.
    if (failure !== undefined && child.pid !== undefined) return failure;
    const cause = result.stderr || (result.originalMessage ?? '') || 'it was stopped from outside';
    return new Error(`The run's supervisor has ended: ${cause}`);
  }

  const gone = watch();
  return {
    gone,
    ask: (request, onOutput) =>
      new Promise((resolve, reject) => {
        asker = { resolve, onOutput };
        void gone.then(reject);
        if (child.stdin.writable) child.stdin.write(`${JSON.stringify(request)}\n`);
      }),
  };
}
