import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonObject } from '../../../json.ts';
import type { EnvChanges } from '../commands.ts';
import { readEnd } from '../files.ts';
import { readExported, recordingArgs } from '../scripts.ts';
import type { Exit, Workspace } from '../workspace.ts';
import type { ShellCommand } from './command.ts';

const largestOutputKibibytes = 256;

interface CommandResult {
  exit: Exit;
  outputs: JsonObject;
  /** Of a command that has a name. */
  output?: string;
}

/** Runs a command in a bash of its own. Its values are in a file, where no list of processes shows them. */
export async function runCommand(
  command: ShellCommand,
  env: EnvChanges,
  workspace: Workspace,
): Promise<CommandResult> {
  const folder = mkdtempSync(join(workspace.scratch, 'command-'));
  const script = writeFiles(command, folder);
  const copy = command.name === undefined ? undefined : join(folder, 'stdout');
  const args = command.outputs.length > 0 ? recordingArgs(script, folder) : [script];
  const exit = await workspace.run({ file: 'bash', args, env, copy });

  const exported = command.outputs.length > 0 ? await readExported(folder) : undefined;
  const outputs = command.outputs.flatMap((name) => {
    const value = exported?.get(name);
    return value === undefined ? [] : [[name, value] as const];
  });
  return { exit, outputs: Object.fromEntries(outputs), output: copy && (await readOutput(copy, workspace)) };
}

function writeFiles({ code, values }: ShellCommand, folder: string): string {
  const script = join(folder, 'command.sh');
  const assignments = Object.entries(values).map(
    ([name, text]) => `${name}='${text.replaceAll("'", "'\\''")}'\n`,
  );
  if (assignments.length > 0) writeFileSync(join(folder, 'values'), assignments.join(''), { mode: 0o600 });
  // On the command's first line, so that bash's line numbers are the author's.
  const start = assignments.length > 0 ? '. "${0%/*}/values"; ' : '';
  writeFileSync(script, `${start}${code}\n`, { mode: 0o600 });
  return script;
}

async function readOutput(file: string, workspace: Workspace): Promise<string | undefined> {
  const output = await readEnd(file, largestOutputKibibytes * 1024);
  if (output?.whole) return output.text.replaceAll('\0', '').trim();
  workspace.say(
    `The command printed more than ${String(largestOutputKibibytes)} KiB, so it has no ".output".`,
  );
  return undefined;
}
