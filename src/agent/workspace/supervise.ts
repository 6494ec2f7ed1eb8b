import { z } from 'zod';
import type { Command, Exit } from '../../grains/workspace.ts';
import { Refusal } from '../../problem.ts';
import { notStarted } from './not-started.ts';
import { findPython } from './python.ts';
import { startSupervisor, type Supervision, type SupervisorProcess } from './supervisor-process.ts';
import { createTail } from './tail.ts';

/** What an isolated run sees. The rule for the deepest path wins, and other paths stay as they are. */
export type MountRules = Record<'hidden' | 'readOnly' | 'writable', string[]>;

interface Supervisor {
  /** However it settles, a command that was stopped has no process left. */
  run: (command: Command & { cwd: string }) => Promise<Exit>;
  /** Shows the directory `source` at `path`. */
  overlay: (path: string, source: string) => Promise<void>;
  /** Ends an isolated run's background processes, and gives their names. */
  finish: () => Promise<string[]>;
}

const failureSchema = z.object({ errno: z.string(), message: z.string(), path: z.string() });
const exitSchema = z.union([z.object({ exitCode: z.number() }), failureSchema]);
const finishSchema = z.object({ ended: z.array(z.string()) });

/** One run's supervisor, which starts when first needed, and isolates the run if there are `rules`. */
export function supervise(supervision: Supervision, rules: MountRules | undefined): Supervisor {
  let started: Promise<SupervisorProcess> | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function inTurn<T>(work: (supervisor: SupervisorProcess) => Promise<T>): Promise<T> {
    const result = queue.then(() => (started ??= start(supervision, rules))).then(work);
    queue = result.catch(() => undefined);
    return result;
  }

  return {
    run: (command) => inTurn((supervisor) => run(supervisor, command, supervision.env)),
    overlay: (path, source) =>
      inTurn(async ({ ask }) => {
        checkIsolated(await ask({ type: 'overlay', path, source }));
      }),
    async finish() {
      await queue;
      if (!started) return [];
      // One that has failed or was stopped has nothing left to end, and its commands were told why.
      return inTurn(finish).catch(() => []);
    },
  };
}

async function start(supervision: Supervision, rules: MountRules | undefined): Promise<SupervisorProcess> {
  const supervisor = startSupervisor(await findPython(supervision.env), supervision);
  if (rules) checkIsolated(await supervisor.ask({ type: 'isolate', rules }));
  return supervisor;
}

async function run(
  supervisor: SupervisorProcess,
  { file, args, env, cwd, stdout, copy }: Command,
  baseEnv: Record<string, string>,
): Promise<Exit> {
  const variables = Object.entries({ ...baseEnv, ...env }).filter(([, value]) => value !== null);
  const request = {
    type: 'run',
    argv: [file, ...args],
    env: Object.fromEntries(variables),
    cwd,
    stdout,
    copy,
  };
  const tail = createTail();
  const reply = exitSchema.parse(await supervisor.ask(request, tail.add));
  if ('errno' in reply) throw notStarted(file, reply);
  return { exitCode: reply.exitCode, tail: tail.text() };
}

async function finish(supervisor: SupervisorProcess): Promise<string[]> {
  const reply = await supervisor.ask({ type: 'finish' });
  await supervisor.gone;
  return finishSchema.parse(reply).ended;
}

function checkIsolated(reply: unknown): void {
  const { data: failure } = failureSchema.safeParse(reply);
  if (!failure) return;
  throw new Refusal('invalid', {
    code: 'isolation_failed',
    message: `Namespaces could not be set up: ${failure.message}${failure.path && ` (${failure.path})`}.`,
    hint: 'Let the agent use Linux namespaces, or set GRAINYARD_ISOLATION to "off" to run without them.',
  });
}
