import { writeFileSync } from 'node:fs';
import { chmod, copyFile } from 'node:fs/promises';
import { basename, delimiter, join } from 'node:path';
import type { Source } from '../../blueprint/source.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Problem } from '../../problem.ts';
import { openToInstalls } from '../installs/launcher.ts';
import { shareInstalls } from '../installs/share.ts';
import { runCommand } from '../sdk/bash/run-command.ts';
import { describeExit, type EnvChanges } from '../sdk/commands.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { makeRunnable } from '../sdk/scripts.ts';
import { findSourceFile } from '../sdk/source-file.ts';
import type { Workspace } from '../sdk/workspace.ts';
import { withLogins } from '../ssh/open.ts';
import type { ShellJob } from './job.ts';

export async function execute(job: ShellJob, run: Run): Promise<Outcome> {
  await run.getReady();
  return withLogins(run, (workspace) => runCommands(job, workspace));
}

/** Runs every command, whatever the earlier ones did. As in Torque, the last one's exit code is the grain's. */
async function runCommands(job: ShellJob, workspace: Workspace): Promise<Outcome> {
  await placeFiles(job.files, workspace);
  const env = await prepareEnv(job, workspace);
  const outcome: Outcome = { outputs: {}, warnings: [] };

  for (const [index, command] of job.commands.entries()) {
    const { name } = command;
    const label = `command ${name === undefined ? `${String(index + 1)} of ${String(job.commands.length)}` : `"${name}"`}`;
    workspace.say(`Running ${label}`);
    const { exit, outputs, output } = await runCommand(command, env, workspace);
    outcome.exitCode = exit.exitCode;
    outcome.outputs = { ...outcome.outputs, ...outputs };
    if (name !== undefined) outcome.commands = { ...outcome.commands, [name]: { outputs, output } };

    const failure = { code: 'command_failed', message: `The ${label} ${describeExit(exit)}` };
    if (exit.exitCode === 0) {
      const absent = command.outputs.filter((variable) => !Object.hasOwn(outputs, variable));
      outcome.warnings.push(...absent.map((variable) => notExported(label, variable)));
    } else if (index === job.commands.length - 1) {
      outcome.error = failure;
    } else {
      const hint =
        'Only the last command decides whether the grain fails. Join commands with && to stop early.';
      outcome.warnings.push({ ...failure, hint });
    }
  }
  return outcome;
}

async function prepareEnv(job: ShellJob, workspace: Workspace): Promise<EnvChanges> {
  const inputsFile = join(workspace.scratch, 'inputs.json');
  writeFileSync(inputsFile, stringifyJson(job.inputs), { mode: 0o600 });
  const shared = await shareInstalls({ ...job.env, GRAINYARD_INPUTS_FILE: inputsFile }, workspace);
  const env = await openToInstalls(shared.env, workspace);
  // Last, so that a file can be run by its name but hides no program.
  return job.files.length > 0 ? { ...env, PATH: [env.PATH, workspace.home].join(delimiter) } : env;
}

function notExported(label: string, variable: string): Problem {
  return {
    code: 'output_not_exported',
    message: `The ${label} lists the output "${variable}" but did not export it.`,
    hint: 'Export it in the command itself, or run the script that does with "source".',
  };
}

/** Any other file may be data, whose line ends must stay. */
const SCRIPT = /(\.(sh|bash|py)|^[^.]*)$/;

/** Puts each file in the working directory, under its own name and executable. */
async function placeFiles(files: Source[], workspace: Workspace): Promise<void> {
  for (const source of files) {
    const { file } = await findSourceFile(await workspace.checkout(source), 'script');
    const name = basename(file);
    const target = join(workspace.home, name);
    await copyFile(file, target);
    await (SCRIPT.test(name) ? makeRunnable(target) : chmod(target, 0o755));
  }
}
