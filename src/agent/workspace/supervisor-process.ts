import { Refusal } from '../../problem.ts';
import type { Launched } from './launch.ts';
import { decodeReply, encodeRequest, readFrames, type Reply, type Request } from './messages.ts';

/** The last words of a supervisor that stopped its run for that. */
const DEADLINE_PASSED = 'deadline passed';

/** Gives what goes to the log in place of the chunk. */
type OnOutput = (chunk: Buffer) => Promise<Buffer>;

export interface SupervisorProcess {
  /** Sends a request, after the last one was answered. When it rejects, the run has no process left. */
  ask: (request: Request, onOutput?: OnOutput) => Promise<Reply>;
  /** Settles once the supervisor is gone and its output is through. */
  gone: Promise<unknown>;
}

export interface Supervision {
  /** The supervisor's whole environment, and the base of its commands'. */
  env: Record<string, string>;
  signal: AbortSignal;
  write: (chunk: Buffer) => Promise<void>;
  deadline?: Deadline;
  /** The supervisor holds a lock on it for as long as it lives. */
  directory?: string;
  /** Gives a supervisor that is forked from that Python, or why one has to be started. */
  fork?: (python: string) => Promise<Launched | string>;
}

/** Talks to `supervisor/`, whose `__init__.py` lists the requests. An abort or a failing log stops it. */
export function attachSupervisor(child: Launched, supervision: Supervision): SupervisorProcess {
  const { signal, write, deadline, directory } = supervision;
  let asker: { resolve: (reply: Reply) => void; onOutput?: OnOutput | undefined } | undefined;
  const stop = (): void => void child.requests.end();

  function send(request: Request): void {
    if (child.requests.writable) child.requests.write(encodeRequest(request));
  }

  async function relay(): Promise<void> {
    for await (const { kind, data } of readFrames(child.frames)) {
      if (kind === 'r') {
        if (!signal.aborted) asker?.resolve(decodeReply(data));
        continue;
      }
      const shown = kind === 'o' && asker?.onOutput ? await asker.onOutput(data) : data;
      if (shown.length > 0) await write(shown);
    }
  }

  /** Gives the reason why no further request can be answered. */
  async function watch(): Promise<unknown> {
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    const failure = await relay().catch((error: unknown) => error);
    signal.removeEventListener('abort', stop);
    stop();
    const { started, lastWords } = await child.ended;
    if (signal.aborted) return signal.reason;
    if (lastWords === DEADLINE_PASSED) return leaseExpired();
    // One that never started has its streams destroyed; its result tells why.
    if (failure !== undefined && started) return failure;
    const cause = lastWords || 'it was stopped from outside';
    return new Error(`The run's supervisor has ended: ${cause}`);
  }

  const gone = watch();
  if (directory !== undefined) send({ type: 'occupy', directory });
  deadline?.follow((seconds) => {
    send({ type: 'keep', seconds });
  });
  return {
    gone,
    ask: (request, onOutput) =>
      new Promise((resolve, reject) => {
        asker = { resolve, onOutput };
        void gone.then(reject);
        send(request);
      }),
  };
}

function leaseExpired(): Refusal {
  return new Refusal('invalid', {
    code: 'lease_expired',
    message: 'The run was stopped, because its agent did not renew its lease in time.',
    hint: 'Check that the agent is not paused or overloaded and reaches the database, or raise GRAINYARD_LEASE_SECONDS.',
  });
}

interface Deadline {
  /** Has no effect once the deadline has passed: by then the run may be another agent's. */
  keepUntil: (seconds: number) => void;
  /** Tells `listener` the seconds that are left, now and at each change. */
  follow: (listener: (seconds: number) => void) => void;
}

/** Holds a run's deadline for its supervisor, which starts only with the first command. */
export function createDeadline(firstSeconds: number | undefined): Deadline {
  const now = (): number => performance.now() / 1000;
  let end = now() + (firstSeconds ?? Infinity);
  let tell: ((seconds: number) => void) | undefined;
  return {
    keepUntil(seconds) {
      if (now() >= end) return;
      end = now() + seconds;
      tell?.(seconds);
    },
    follow(listener) {
      tell = listener;
      listener(end - now());
    },
  };
}
