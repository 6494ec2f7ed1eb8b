import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringifyJson } from '../../json-text.ts';
import type { Problem } from '../../problem.ts';
import { readEnd } from '../sdk/files.ts';
import type { Workspace } from '../sdk/workspace.ts';
import type { Step } from './job.ts';

/** Where Torque puts the inputs. */
export const inputsFolder = '/var/run/ansible/inputs';

const searchedBytes = 4 * 1024 * 1024;

/** Writes a step's inputs, also over the last step's in the overlay of `inputsFolder`. Gives `GRAINYARD_INPUTS_FILE`. */
export async function writeInputs(
  step: Step,
  overlay: string | undefined,
  { scratch }: Workspace,
): Promise<string> {
  const write = async (folder: string): Promise<string> => {
    const file = join(folder, 'inputs.json');
    // An earlier step may have left a link here.
    await rm(file, { recursive: true, force: true });
    await writeFile(file, stringifyJson(step.inputs), { mode: 0o600, flag: 'wx' });
    return file;
  };
  if (overlay) await write(overlay);
  return write(await mkdtemp(join(scratch, 'inputs-')));
}

/** For a run without namespaces: a warning for each of the step's files that counts on `inputsFolder`. */
export async function warnOfMissingInputs(step: Step, workspace: Workspace): Promise<Problem[]> {
  const mentions = await Promise.all(
    [step, ...step.scripts].map(async ({ source }) => {
      const { root, path } = await workspace.checkout(source);
      const content = await readEnd(join(root, path), searchedBytes);
      return content?.text.includes(inputsFolder) ? [path] : [];
    }),
  );
  if (step.words.flat().some((word) => word.includes(inputsFolder))) mentions.push(['command-arguments']);
  return [...new Set(mentions.flat())].map((path) => ({
    code: 'inputs_file_unavailable',
    message: `"${path}" mentions ${inputsFolder}, which only a run with Linux namespaces has, and this run has none.`,
    hint: `Read the file that $GRAINYARD_INPUTS_FILE names in place of ${inputsFolder}/inputs.json. It has the same JSON, on every agent.`,
    path,
  }));
}
