import { createHash } from 'node:crypto';
import { readFile, realpath } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { isWithin, requireInBounds } from '../sdk/bounds.ts';
import { type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Command, Exit } from '../sdk/workspace.ts';
import type { Binary } from '../terraform/binary.ts';
import { REFUSED } from '../terraform/cli-args.ts';
import { checkSize, readText, replaceFile } from '../terraform/files.ts';
import { removeCommittedState } from '../terraform/folder.ts';
import { findWorkspace } from '../terraform/location.ts';
import { LOCK_FILE } from '../terraform/provider-cache.ts';
import type { Deployment } from '../terraform/record.ts';
import { Session, StepFailure } from '../terraform/session.ts';
import { chooseProgram } from './binary.ts';
import { type Call, type Request, runBridged } from './bridge.ts';
import { printOutputs } from './dependencies.ts';
import { keepDownload, restoreDownload } from './download.ts';
import type { TerragruntJob } from './prepare.ts';
import { explainFailure, terraformsPart } from './output.ts';

/** The rest only read or move the state, so no hook needs to see them, and none may add to what they print. */
const THROUGH_TERRAGRUNT = ['init', 'plan', 'apply', 'destroy'];

/** Of `terragrunt render`. */
const settingsSchema = z.object({
  terraform: z.object({ source: z.string().nullish() }).nullish(),
  terraform_binary: z.string().optional(),
});

interface Unit {
  job: TerragruntJob;
  /** Of the checkout. */
  root: string;
  folder: string;
  earlier: Deployment;
}

/** One run's commands in one unit. Once it is assembled, `folder` is Terragrunt's copy of the module. */
export class TerragruntSession extends Session {
  /** What Terragrunt last added to Terraform's environment, such as inputs and the keys of an assumed role. */
  private added: EnvChanges = {};
  private workspace = '';

  constructor(
    run: Run,
    binary: Binary,
    private readonly unit: Unit,
    env: EnvChanges,
  ) {
    super(run, binary, unit.folder, env);
  }

  override get variables(): Record<string, string> {
    return resolveEnv(this.run, { ...this.env, ...this.added });
  }

  override async assemble(): Promise<Deployment> {
    const { job, folder: unit, earlier } = this.unit;
    checkOneUnit(this.variables);
    if (this.run.dryRun) this.env.TG_BACKEND_BOOTSTRAP = null;
    const settings = await this.readSettings();
    this.binary = await chooseProgram(job, settings.terraform_binary, earlier, this.env, this.run);

    const source = settings.terraform?.source ?? '';
    const isUpgrade =
      this.run.phase !== 'destroy' && /^(true|1)$/i.test(this.variables.TG_SOURCE_UPDATE ?? '');
    // It would empty the folder before every command.
    this.env = { ...this.env, TG_SOURCE_UPDATE: null, TERRAGRUNT_SOURCE_UPDATE: null };
    const kept = earlier.download?.source === source && !isUpgrade ? earlier.download : undefined;
    if (kept) await restoreDownload(kept, unit, this);

    await this.findFolder();
    if (!isWithin(dirname(this.run.scratch), this.folder)) {
      // Other environments would use the same download_dir.
      this.env.TG_DOWNLOAD_DIR = join(this.run.scratch, 'downloads');
      await this.findFolder();
    }
    await requireInBounds(this.folder);
    await removeCommittedState(this.folder);
    this.env = { ...this.env, TORQUE_TF_EXECUTABLE: this.binary.file, TORQUE_TF_MODULE_PATH: this.folder };
    this.workspace = await findWorkspace(this);
    return this.run.phase === 'deploy' ? { download: kept ?? (await keepDownload(source, unit, this)) } : {};
  }

  /** Terragrunt copies the unit's lock file over the module's before each command. */
  override async writeLockFile(text: string): Promise<void> {
    await super.writeLockFile(text);
    await replaceFile(join(this.unit.folder, LOCK_FILE), text);
  }

  protected override async start(command: Command): Promise<Exit> {
    const { args, env } = command;
    const [verb = ''] = args;
    if (!THROUGH_TERRAGRUNT.includes(verb))
      return super.start({ ...command, env: { ...this.added, ...env } });
    const expected = {
      folder: relative(this.unit.folder, this.folder),
      workspace: env.TF_WORKSPACE ?? this.workspace,
      hasOwnBackend: this.hasOwnBackend,
      ...(args.at(-1) === this.planFile && { planDigest: await this.digestPlan() }),
    };
    const { exit, call } = await this.terragrunt({ ...command, args: ['run', '--', ...args] }, expected);
    if (!call) throw notStarted(verb, exit);
    this.added = call.env;
    return exit;
  }

  protected override explain(verb: string, exit: Exit): Problem {
    if (!THROUGH_TERRAGRUNT.includes(verb)) return super.explain(verb, exit);
    const own = terraformsPart(exit);
    return own ? super.explain(verb, own) : explainFailure(verb, exit);
  }

  private async readSettings(): Promise<z.infer<typeof settingsSchema>> {
    const file = join(this.run.scratch, 'unit.json');
    const args = ['render', '--json', '--write', `--out=${file}`, '--log-level=error'];
    const { exit } = await this.terragrunt({ args, env: this.env });
    if (exit.exitCode === 0) return settingsSchema.parse(parseJsonText((await readText(file)) ?? ''));
    // Where a dependency has no outputs, only a real command says so.
    await this.findFolder();
    throw notStarted('render', exit);
  }

  /** Lets Terragrunt download and generate, and ends it where it would start `init`. */
  private async findFolder(): Promise<void> {
    const { exit, call } = await this.terragrunt({ args: ['run', '--', 'init'], env: this.env });
    if (!call) throw notStarted('init', exit);
    this.folder = join(this.unit.folder, call.folder);
    this.added = call.env;
  }

  private async terragrunt(
    command: Omit<Command, 'file'>,
    expected?: Request['expected'],
  ): Promise<{ exit: Exit; call?: Call }> {
    const { job, root, folder } = this.unit;
    const request = {
      program: this.binary.file,
      root: relative(folder, await realpath(root)),
      outputs: printOutputs(job),
      refused: REFUSED.source,
      expected,
    };
    return runBridged({ ...command, cwd: folder }, request, this.run);
  }

  private async digestPlan(): Promise<string> {
    await requireInBounds(this.planFile);
    await checkSize(this.planFile);
    return createHash('sha256')
      .update(await readFile(this.planFile))
      .digest('base64url');
  }
}

function notStarted(verb: string, exit: Exit): StepFailure {
  if (exit.exitCode !== 0) return new StepFailure(explainFailure(verb, exit), exit.exitCode);
  const message = `Terragrunt left out the unit's ${verb}.`;
  const hint = 'Remove its exclude block. To leave a grain out, use "when".';
  return new StepFailure({ code: 'terragrunt_failed', message, hint }, 1);
}

function checkOneUnit(variables: Record<string, string>): void {
  const name = ['TG_ALL', 'TG_GRAPH', 'TG_FILTER', 'TG_FILTER_AFFECTED', 'TG_WORKING_DIR'].find(
    (each) => !/^(false|0|)$/i.test(variables[each] ?? ''),
  );
  if (name === undefined) return;
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: `With ${name}, Terragrunt would run other units, whose states Grainyard would not know.`,
    hint: 'Remove it, and give each unit a grain of its own.',
    path: 'env-vars',
  });
}
