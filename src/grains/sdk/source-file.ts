import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { decodeText } from '../../blueprint/decode.ts';
import { problemOf, Refusal } from '../../problem.ts';
import { isWithin } from './bounds.ts';
import type { Checkout } from './workspace.ts';

export interface SourceFile {
  file: string;
  folder: string;
  /** Of the checkout. */
  root: string;
}

/** The file that a source names. Refuses as `playbook_not_found`, `script_not_found` and so on. */
export async function findSourceFile(
  checkout: Checkout,
  what: 'playbook' | 'template' | 'manifest' | 'script' | 'tfvars' | 'values',
): Promise<SourceFile> {
  const { path } = checkout;
  const refuse = (message: string, hint: string): Refusal =>
    new Refusal('invalid', { code: `${what}_not_found`, message, hint, path });

  const root = await realpath(checkout.root);
  const file = join(root, path);
  const stats = await stat(file).catch(() => undefined);
  if (!stats?.isFile()) {
    throw refuse(
      stats ? `"${path}" is a folder, not a ${what}.` : `The repository has no file "${path}".`,
      `source.path names the ${what}'s file, from the root of the repository. Check that it is committed.`,
    );
  }
  const folder = dirname(file);
  const targets = await Promise.all([realpath(file), realpath(folder)]);
  if (!targets.every((target) => isWithin(root, target))) {
    throw refuse(
      `"${path}" leads out of the repository through a symbolic link.`,
      `Commit the ${what} itself.`,
    );
  }
  return { file, folder, root };
}

/** Reads any encoding that people save. A refusal names `path`, the file's place in its repository. */
export async function readSourceText(file: string, path: string): Promise<string> {
  const content = await readFile(file);
  try {
    return decodeText(content);
  } catch (error) {
    const problem = problemOf(error);
    throw new Refusal('invalid', { ...problem, message: `${path}: ${problem.message}`, path });
  }
}
