import { readdir, realpath, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../../problem.ts';
import { isWithin } from '../sdk/bounds.ts';
import type { Checkout } from '../sdk/workspace.ts';
import { readText } from './files.ts';
import { isModuleFile, type Module, readModule } from './module.ts';

/** The folder that a source names, or that holds the file it names. */
export async function findModuleFolder(
  { root, path }: Checkout,
  isOwnFile: (name: string) => boolean,
): Promise<string> {
  const named = join(root, path);
  const stats = await stat(named).catch(() => undefined);
  if (!stats || !(stats.isDirectory() || isOwnFile(basename(path)))) {
    throw notFound(path, `The repository has no folder "${path}".`);
  }
  const folder = await realpath(stats.isDirectory() ? named : dirname(named));
  if (!isWithin(await realpath(root), folder)) {
    throw notFound(path, `"${path}" leads out of the repository through a symbolic link.`);
  }
  return folder;
}

/** Terraform would offer to adopt a committed state, and every environment would then own the same resources. */
export async function removeCommittedState(folder: string): Promise<void> {
  for (const name of ['terraform.tfstate', 'terraform.tfstate.d', '.terraform']) {
    await rm(join(folder, name), { recursive: true, force: true });
  }
}

export async function loadModule(folder: string, path: string, isTofu: boolean): Promise<Module> {
  const all = (await readdir(folder)).filter(isModuleFile);
  // Only OpenTofu reads `a.tofu`, and then in place of `a.tf`.
  const names = all.filter((name) =>
    /\.tofu(\.json)?$/.test(name)
      ? isTofu
      : !(isTofu && all.includes(name.replace(/\.tf(\.json)?$/, '.tofu$1'))),
  );
  if (names.length === 0) throw notFound(path, `The folder "${path}" has no .tf files.`);
  const files: Record<string, string> = {};
  for (const name of names) files[name] = (await readText(join(folder, name))) ?? '';
  return readModule(files);
}

export function notFound(path: string, message: string): Refusal {
  const hint =
    "source.path names the module's folder, from the root of the repository. Check that it is committed.";
  return new Refusal('invalid', { code: 'module_not_found', message, hint, path });
}
