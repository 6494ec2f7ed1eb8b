import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { z } from 'zod';
import type { Command, Exit } from '../../grains/workspace.ts';
import { Refusal } from '../../problem.ts';
import { createTail } from './tail.ts';

const supervisorPath = fileURLToPath(new URL('./supervisor.py', import.meta.url));

const reportSchema = z.union([
  z.object({ exitCode: z.number() }),
  z.object({ errno: z.string(), message: z.string() }),
]);

const howToInstall = new Map([
  ['python3', 'Install Python 3.9 or later, for example with "apt install python3".'],
  ['ansible-playbook', 'Install it with "pipx install ansible-core" or "apt install ansible-core".'],
]);

interface Supervision {
  cwd: string;
  /** The supervisor's whole environment, and the base of the command's. */
  env: Record<string, string>;
  signal: AbortSignal;
  write: (chunk: Buffer) => Promise<void>;
}

/** Runs a command under `supervisor.py`. However it settles, a command that was stopped has no process left. */
export async function supervise(
  command: Command,
  { cwd, env, signal, write }: Supervision,
): Promise<Exit> {
  const tail = createTail();
  signal.throwIfAborted();
  // Detached and never signalled by execa: it has to outlive Node to clean up after it.
  const supervisor = execa('python3', ['-I', '-S', supervisorPath], {
    env,
    extendEnv: false,
    detached: true,
    cleanup: false,
    reject: false,
    buffer: { stdout: false, stderr: true },
  });
  const request = { argv: [command.file, ...command.args], env: Object.fromEntries(Object.entries({ ...env, ...command.env }).filter(([, value]) => value !== null)), cwd: command.cwd ?? cwd, stdout: command.stdout };
  supervisor.stdin.write(`${JSON.stringify(request)}\n`);

  const stop = (): void => void supervisor.stdin.end();
  signal.addEventListener('abort', stop);
  try {
    for await (const chunk of supervisor.stdout) { tail.add(chunk as Buffer); await write(chunk as Buffer); }
  } catch (error) {
    // A supervisor that never started has its streams destroyed; its result tells why.
    if (supervisor.pid !== undefined) throw error;
  } finally {
    signal.removeEventListener('abort', stop);
    stop();
    await supervisor;
  }
  signal.throwIfAborted();

  const result = await supervisor;
  if (result.code === 'ENOENT') throw toolMissing('python3');
  if (result.failed)
    throw new Error(`The supervisor of "${command.file}" failed: ${result.stderr}`, { cause: result });
  return { ...readReport(command, result.stderr), tail: tail.text() };
}

function readReport({ file }: Command, stderr: string): { exitCode: number } {
  // A version manager's stand-in for python3 may have printed warnings first.
  const report = reportSchema.parse(JSON.parse(stderr.slice(stderr.lastIndexOf('\n') + 1)));
  if ('exitCode' in report) return report;
  if (report.errno === 'ENOENT') throw toolMissing(file);
  throw new Refusal('invalid', {
    code: 'command_not_started',
    message: `"${file}" could not be started: ${report.message}.`,
    ...(report.errno === 'E2BIG' && {
      hint: 'An argument or environment variable is too long for the system. Pass that value as an input.',
    }),
  });
}

function toolMissing(file: string): Refusal {
  return new Refusal('invalid', {
    code: 'tool_missing',
    message: `The agent has no "${file}" on its PATH.`,
    hint: `${howToInstall.get(file) ?? "Install it on the agent's machine."} If the grain sets PATH in env-vars, check that too.`,
  });
}
