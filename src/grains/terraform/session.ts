import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Problem, Refusal } from '../../problem.ts';
import { describeExit, type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Script } from '../sdk/script-spec.ts';
import { runScript } from '../sdk/scripts.ts';
import type { Exit } from '../sdk/workspace.ts';
import type { Binary } from './binary.ts';
import { cliArgumentsFor, type Verb } from './cli-args.ts';
import { followCompleted } from './completed.ts';
import { readText } from './files.ts';
import { catchStateDump } from './state-dump.ts';

/** A second interrupt would make Terraform quit without recording what it was creating. */
export const STOP = { signal: 'SIGINT', graceSeconds: 600 } as const;
const QUOTED_CHARACTERS = 4000;

export class StepFailure extends Refusal {
  constructor(
    readonly problem: Problem,
    readonly exitCode: number,
  ) {
    super('invalid', problem);
  }
}

/** One run's commands in one module. Each method throws a `StepFailure` when its command fails. */
export class Session {
  readonly planFile: string;
  readonly planJsonFile: string;
  readonly dump = catchStateDump();
  readonly completed = followCompleted();
  /** With what the scripts so far have exported. */
  env: EnvChanges;

  constructor(
    readonly run: Run,
    readonly binary: Binary,
    readonly folder: string,
    env: EnvChanges,
  ) {
    this.planFile = join(run.scratch, 'plan.tfplan');
    this.planJsonFile = join(run.scratch, 'plan.json');
    this.env = {
      ...env,
      TORQUE_TF_EXECUTABLE: binary.file,
      TORQUE_TF_MODULE_PATH: folder,
      TORQUE_TF_PLAN_PATH: this.planFile,
      TORQUE_TF_PLAN_JSON_PATH: this.planJsonFile,
    };
  }

  /** Where `init` keeps what it has installed and resolved. */
  get dataFolder(): string {
    return resolve(this.folder, resolveEnv(this.run, this.env).TF_DATA_DIR ?? '.terraform');
  }

  /** Plans, applies or destroys, with the options that the environment has for that. */
  change(verb: Verb, args: string[], stdout?: string): Promise<void> {
    const env = cliArgumentsFor(verb, resolveEnv(this.run, this.env));
    return this.command(verb.replace(/ .*/, ''), args, { env, stdout });
  }

  async command(
    verb: string,
    args: string[],
    more: { env?: EnvChanges; stdout?: string } = {},
  ): Promise<void> {
    const exit = await this.run.run({
      file: this.binary.file,
      args: [...verb.split(' '), '-no-color', ...args],
      env: { ...this.env, ...more.env },
      cwd: this.folder,
      stdout: more.stdout,
      filter: (chunk) => this.completed.read(this.dump.filter(chunk)),
      stop: STOP,
    });
    if (exit.exitCode === 0) return;
    const message = `${this.binary.title} ${verb} ${describeFailure(exit)}`;
    throw new StepFailure({ code: 'terraform_failed', message }, exit.exitCode);
  }

  /** The command's standard output, which stays out of the log. */
  async capture(verb: string, args: string[]): Promise<string> {
    const stdout = join(this.run.scratch, 'captured.out');
    await rm(stdout, { force: true });
    await this.command(verb, args, { stdout, env: { TF_CLI_ARGS: null } });
    return (await readText(stdout)) ?? '';
  }

  async scripts(scripts: Script[]): Promise<void> {
    for (const script of scripts) {
      const { env, failure } = await runScript(script, this.env, this.run);
      if (failure) throw new StepFailure(failure.error, failure.exitCode);
      this.env = env;
    }
  }
}

/** From the first diagnostic on, in whole lines, because half a secret would not be masked. */
function describeFailure(exit: Exit): string {
  const start = exit.tail.search(/^Error: /m);
  if (start < 0) return describeExit(exit);
  const text = `${exit.tail
    .slice(start)
    .replace(/\n\s*\n/g, '\n')
    .trimEnd()}\n`;
  const quoted = text.slice(0, text.lastIndexOf('\n', QUOTED_CHARACTERS) + 1).trimEnd();
  return quoted === '' ? describeExit(exit) : `failed:\n${quoted}`;
}
