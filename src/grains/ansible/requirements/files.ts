import { readFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { decodeText } from '../../../blueprint/decode.ts';
import { Refusal } from '../../../problem.ts';
import { sizeOf } from '../../sdk/files.ts';
import type { Playbook } from '../playbook.ts';

const largestFile = 4 * 1024 * 1024;

/** What a requirements file asks for, with the files that it includes. */
export interface Requirements {
  /** For the installer. It may hold this run's paths. */
  text: string;
  /** The files as their author wrote them. */
  written: string[];
  /** The local files and folders that they name. */
  locals: string[];
  /** Whether every entry names one version that cannot change. */
  pinned: boolean;
}

/** `trail` has the files that led to this one by including each other. */
export async function readRequirementsFile(
  file: string,
  trail: string[],
  playbook: Playbook,
): Promise<string> {
  if (trail.includes(file))
    throw invalidFile(file, playbook, 'includes itself', 'Remove the circular include.');
  const size = await sizeOf(file);
  if (size === undefined) {
    const cause = `includes "${relative(playbook.root, file)}", which is no file`;
    throw invalidFile(trail.at(-1) ?? file, playbook, cause, localPathHint);
  }
  if (size > largestFile)
    throw invalidFile(file, playbook, 'is larger than 4 MiB', 'List fewer requirements.');
  const bytes = await readFile(file);
  try {
    // PowerShell's `pip freeze >` writes UTF-16, which pip reads.
    return decodeText(bytes);
  } catch {
    throw invalidFile(file, playbook, 'is not UTF-8 or UTF-16 text', 'Save it as UTF-8.');
  }
}

export const localPathHint =
  'A local path starts at the folder of the file that names it. Check that it is committed.';

export function invalidFile(file: string, { root }: Playbook, cause: string, hint: string): Refusal {
  const path = relative(root, file);
  return new Refusal('invalid', { code: 'invalid_requirements', message: `"${path}" ${cause}.`, hint, path });
}
