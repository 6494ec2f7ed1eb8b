import { chmod, copyFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Source } from '../../blueprint/source.ts';
import { makeRunnable } from '../scripts.ts';
import { findSourceFile } from '../source-file.ts';
import type { Workspace } from '../workspace.ts';

/** Any other file may be data, whose line ends must stay. */
const SCRIPT = /(\.(sh|bash|py)|^[^.]*)$/;

/** Puts each file in the working directory, under its own name and executable. */
export async function placeFiles(files: Source[], workspace: Workspace): Promise<void> {
  for (const source of files) {
    const { file } = await findSourceFile(await workspace.checkout(source), 'script');
    const name = basename(file);
    const target = join(workspace.home, name);
    await copyFile(file, target);
    await (SCRIPT.test(name) ? makeRunnable(target) : chmod(target, 0o755));
  }
}
