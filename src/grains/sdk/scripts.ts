import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Problem } from '../../problem.ts';
import { describeExit, type EnvChanges } from './commands.ts';
import { readEnd, unwritten } from './files.ts';
import { parseShebang } from './programs.ts';
import type { Script } from './script-spec.ts';
import { findSourceFile } from './source-file.ts';
import type { Command, Workspace } from './workspace.ts';

const wrapper = fileURLToPath(new URL('./source-script.sh', import.meta.url));

/** Torque sources a script whatever its first line says, so scripts that start with `#!binbash` are in use. */
const shells = new Set(['bash', 'sh', 'dash', 'ash', 'binbash']);
/** They describe the script's own shell, and would be wrong for the next command. */
const shellState = new Set(['PWD', 'OLDPWD', 'SHLVL', '_']);
/** More than any system lets a process have. */
const largestEnvironment = 8 * 1024 * 1024;

interface ScriptResult {
  /** For the commands that follow: what the script was given, with what it exported and unset. */
  env: EnvChanges;
  /** Those of the script's `outputs` that it set. */
  outputs: Record<string, string>;
  failure?: { error: Problem; exitCode: number };
}

/** Runs a script in the run's home. Bash sources a shell script, so that its exported variables can be read back. */
export async function runScript(
  script: Script,
  env: EnvChanges,
  workspace: Workspace,
): Promise<ScriptResult> {
  const { path } = script.source;
  const { file } = await findSourceFile(await workspace.checkout(script.source), 'script');
  const snapshots = await mkdtemp(join(workspace.scratch, 'script-'));
  const start = commandFor(file, await makeRunnable(file), snapshots);

  workspace.say(`Running the script ${path}`);
  const exit = await workspace.run({
    file: start.file,
    args: [...start.args, ...script.args],
    env: { ...env, ...(script.outputs && { __grainyard_outputs: script.outputs.join(' ') }) },
  });
  const outputs = Object.fromEntries((await readSnapshot(join(snapshots, 'outputs'))) ?? []);
  const changes = await readChanges(snapshots);
  await rm(snapshots, { recursive: true, force: true });

  if (exit.exitCode === 0) return { env: { ...env, ...changes }, outputs };
  const error = { code: 'script_failed', message: `The script "${path}" ${describeExit(exit)}`, path };
  return { env, outputs, failure: { error, exitCode: exit.exitCode } };
}

/** Mends, in the checkout, what Windows does to a script, so that `$0` still leads to its neighbours. Gives its first line. */
export async function makeRunnable(file: string): Promise<string> {
  await chmod(file, 0o755);
  // Latin-1 keeps every byte as it is.
  const written = await readFile(file, 'latin1');
  const text = written.replace(/^\xEF\xBB\xBF/, '');
  const fixed = text.includes('\0') ? text : text.replaceAll('\r\n', '\n');
  if (fixed !== written) await writeFile(file, fixed, 'latin1');
  return Buffer.from(fixed.split('\n', 1).join(), 'latin1').toString();
}

function commandFor(file: string, firstLine: string, snapshots: string): Pick<Command, 'file' | 'args'> {
  const isCompiled = firstLine.includes('\0');
  if (isCompiled) return { file, args: [] };
  const { program, args } = parseShebang(firstLine) ?? { program: 'bash', args: [] };
  if (!shells.has(basename(program))) return { file: program, args: [...args, file] };
  const options = args.filter((word) => word !== '-' && word !== '--');
  return { file: 'bash', args: [...options, ...recordingArgs(file, snapshots)] };
}

/** For a bash that sources a file, and records in the folder `snapshots` what it exports. */
export function recordingArgs(file: string, snapshots: string): string[] {
  return ['-c', '. "$1"', file, wrapper, snapshots];
}

/** The whole environment that such a bash ended with. */
export function readExported(snapshots: string): Promise<Map<string, string> | undefined> {
  return readSnapshot(join(snapshots, 'after'));
}

async function readChanges(snapshots: string): Promise<EnvChanges> {
  const [before, after] = await Promise.all(
    ['before', 'after'].map((name) => readSnapshot(join(snapshots, name))),
  );
  if (!before || !after) return {};
  const changed = [...before.keys(), ...after.keys()].filter(
    (name) => !shellState.has(name) && before.get(name) !== after.get(name),
  );
  return Object.fromEntries(changed.map((name) => [name, after.get(name) ?? null]));
}

async function readSnapshot(file: string): Promise<Map<string, string> | undefined> {
  const snapshot = await readEnd(file, largestEnvironment);
  if (!snapshot) return undefined;
  if (!snapshot.whole) throw new Error('a script exported more than a process can be given');
  if (!`\0${snapshot.text}`.endsWith('\0\0')) throw unwritten('the exported variables');
  const entries = snapshot.text.split('\0').filter(Boolean);
  return new Map(
    entries.map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]),
  );
}
