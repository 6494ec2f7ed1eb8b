import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Problem, Refusal } from '../../problem.ts';
import { describeExit, type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Script } from '../sdk/script-spec.ts';
import { runScript } from '../sdk/scripts.ts';
import type { Command, Exit } from '../sdk/workspace.ts';
import type { Binary } from './binary.ts';
import { cliArgumentsFor, type Verb } from './cli-args.ts';
import { followCompleted } from './completed.ts';
import { readText, replaceFile } from './files.ts';
import { LOCK_FILE } from './provider-cache.ts';
import type { Deployment } from './record.ts';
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
  /** Grainyard has written the backend's block, so settings that were meant for the module's own must not reach it. */
  hasOwnBackend = false;

  constructor(
    readonly run: Run,
    public binary: Binary,
    /** Where Terraform runs. */
    public folder: string,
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

  /** The environment that Terraform sees. */
  get variables(): Record<string, string> {
    return resolveEnv(this.run, this.env);
  }

  /** Where `init` keeps what it has installed and resolved. */
  get dataFolder(): string {
    return resolve(this.folder, this.variables.TF_DATA_DIR ?? '.terraform');
  }

  /** Comes after `pre-tf-init`, and makes `folder` hold the module. Gives what a later run needs to do the same. */
  assemble(): Promise<Deployment> {
    return Promise.resolve({});
  }

  writeLockFile(text: string): Promise<void> {
    return replaceFile(join(this.folder, LOCK_FILE), text);
  }

  /** Plans, applies or destroys, with the options that the environment has for that. */
  change(verb: Verb, args: string[], stdout?: string): Promise<void> {
    const env = cliArgumentsFor(verb, this.variables);
    return this.command(verb.replace(/ .*/, ''), args, { env, stdout });
  }

  async command(
    verb: string,
    args: string[],
    more: { env?: EnvChanges; stdout?: string } = {},
  ): Promise<void> {
    const exit = await this.start({
      file: this.binary.file,
      args: [...verb.split(' '), '-no-color', ...args],
      env: { ...this.env, ...more.env },
      cwd: this.folder,
      stdout: more.stdout,
      filter: (chunk) => this.completed.read(this.dump.filter(chunk)),
      stop: STOP,
    });
    if (exit.exitCode !== 0) throw new StepFailure(this.explain(verb, exit), exit.exitCode);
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

  protected start(command: Command): Promise<Exit> {
    return this.run.run(command);
  }

  protected explain(verb: string, exit: Exit): Problem {
    return { code: 'terraform_failed', message: `${this.binary.title} ${verb} ${describeFailure(exit)}` };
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
