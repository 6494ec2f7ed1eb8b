import { unwritten } from '../../grains/sdk/files.ts';
import type { Command, Exit } from '../../grains/sdk/workspace.ts';
import { Refusal } from '../../problem.ts';
import { type Launched, launchSupervisor } from './launch.ts';
import { createTail } from './log.ts';
import type { Reply } from './messages.ts';
import { findPython, notStarted } from './python.ts';
import { attachSupervisor, type Supervision, type SupervisorProcess } from './supervisor-process.ts';

/** What an isolated run sees. The rule for the deepest path wins, and other paths stay as they are. */
export type PathRules = Record<'hidden' | 'readOnly' | 'writable', string[]>;

/** Namespaces enforce the rules, unless a Landlock ABI is given. */
type IsolateRequest = PathRules & { landlockAbi?: number | undefined };

interface Supervisor {
  /** Takes a process that a warm runner has forked, in place of starting one. */
  adopt: (forked: Launched) => Promise<void>;
  /** Settles once it is at work on the isolation. A failure is told to the first command. */
  getReady: () => Promise<void>;
  /** However it settles, a command that was stopped has no process left. */
  run: (command: Command & { cwd: string }) => Promise<Exit>;
  /** The newest Landlock ABI that the kernel knows. */
  askLandlock: () => Promise<number>;
  /** Shows the directory `source` at `path`. */
  overlay: (path: string, source: string) => Promise<void>;
  /** Ends an isolated run's background processes, and gives their names. */
  finish: () => Promise<string[]>;
  /** Settles once the supervisor itself has exited, a moment after `finish`. */
  gone: () => Promise<unknown>;
}

/** One run's supervisor, which starts when first needed, and isolates the run if there are `rules`. */
export function supervise(supervision: Supervision, rules?: IsolateRequest): Supervisor {
  const mechanism = rules?.landlockAbi ? 'Landlock' : 'Namespaces';
  let started: Promise<SupervisorProcess> | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function start(launched: Promise<Launched>): Promise<SupervisorProcess> {
    return launched.then(async (child) => {
      const supervisor = attachSupervisor(child, supervision);
      if (rules) checkIsolated(await supervisor.ask({ type: 'isolate', ...rules }), mechanism);
      return supervisor;
    });
  }

  function inTurn<T>(work: (supervisor: SupervisorProcess) => Promise<T>): Promise<T> {
    const result = queue.then(() => (started ??= start(launch(supervision)))).then(work);
    queue = result.catch(() => undefined);
    return result;
  }

  return {
    async adopt(forked) {
      if (started) throw new Error('The run has a supervisor already.');
      await (started = start(Promise.resolve(forked)));
    },
    async getReady() {
      if (started) return;
      const launched = launch(supervision);
      started = start(launched);
      started.catch(() => undefined);
      await launched.catch(() => undefined);
    },
    run: (command) => inTurn((supervisor) => run(supervisor, command, supervision.env)),
    askLandlock: () =>
      inTurn(async ({ ask }) => {
        const reply = await ask({ type: 'askLandlock' });
        checkIsolated(reply, 'Landlock');
        return Number(reply.abi);
      }),
    overlay: (path, source) =>
      inTurn(async ({ ask }) => {
        checkIsolated(await ask({ type: 'overlay', path, source }), mechanism);
      }),
    async finish() {
      await queue;
      if (!started) return [];
      // One that has failed or was stopped has nothing left to end, and its commands were told why.
      return inTurn(finish).catch(() => []);
    },
    gone: async () => (await started?.catch(() => undefined))?.gone,
  };
}

async function launch({ env, signal, fork }: Supervision): Promise<Launched> {
  const python = await findPython(env);
  const forked = await fork?.(python);
  if (typeof forked === 'object') return forked;
  signal.throwIfAborted();
  return launchSupervisor(python, env);
}

async function run(
  supervisor: SupervisorProcess,
  { file, args, env, cwd, stdout, copy, stop, warm, filter }: Command,
  baseEnv: Record<string, string>,
): Promise<Exit> {
  const variables = Object.entries({ ...baseEnv, ...env }).flatMap(([name, value]) => {
    if (/^$|=/.test(name)) {
      throw notStarted(file, { errno: 'EINVAL', message: `"${name}" cannot name a variable`, path: '' });
    }
    return value === null ? [] : [`${name}=${value}`];
  });
  const tail = createTail();
  const reply = await supervisor.ask(
    {
      type: 'run',
      argv: [file, ...args],
      env: variables,
      cwd,
      stdout,
      copy,
      graceSeconds: stop?.graceSeconds,
      warm: warm && 'true',
    },
    async (chunk) => {
      const shown = filter ? await filter(chunk) : chunk;
      tail.add(shown);
      return shown;
    },
  );
  const failure = failureIn(reply);
  if (failure) throw notStarted(file, failure);
  if (reply.unwritten) throw unwritten("a command's output");
  return { exitCode: Number(reply.exitCode), tail: tail.text() };
}

async function finish(supervisor: SupervisorProcess): Promise<string[]> {
  const reply = await supervisor.ask({ type: 'finish' });
  if (reply.ended) await supervisor.gone;
  return reply.ended ?? [];
}

function failureIn({ errno, message, path }: Reply): Parameters<typeof notStarted>[1] | undefined {
  return errno && { errno: String(errno), message: String(message), path: String(path) };
}

function checkIsolated(reply: Reply, mechanism: 'Namespaces' | 'Landlock'): void {
  const failure = failureIn(reply);
  if (!failure) return;
  throw new Refusal('invalid', {
    code: 'isolation_failed',
    message: `${mechanism} could not be set up: ${failure.message}${failure.path && ` (${failure.path})`}.`,
    hint: 'Restart the agent, which then looks again at how it can isolate runs.',
  });
}
