import { posix } from 'node:path';
import { isJsonObject, type JsonObject } from '../../json.ts';
import type { Asset, CommitFiles } from '../sdk/discovery.ts';
import { TAGS_VARIABLE } from '../sdk/run.ts';
import { looksSecret } from '../sdk/secrets.ts';
import { inputsOf } from './discovery-inputs.ts';
import type { Program } from './job.ts';
import { isModuleFile, parseFile, readModule } from './module.ts';

export const NAME = /^(?!_$|__proto__$)[\p{L}_][\p{L}\p{N}_-]{0,99}$/u;
const TOFU_FILE = /\.tofu(\.json)?$/;
/** The variable files that Terraform loads by itself. */
const VALUES_FILE = /^(terraform|.*\.auto)\.tfvars(\.json)?$/;

/** Each folder with `.tf` files is a module, unless it is Terragrunt's. One that has `.tofu` files is OpenTofu's, and any other Terraform's. */
export async function* discover(files: CommitFiles, program: Program): AsyncGenerator<Asset> {
  const folders = [...listFolders(files.paths)].filter(
    ([folder, names]) =>
      !files.paths.has(posix.join(folder, 'terragrunt.hcl')) &&
      names.some(isModuleFile) &&
      names.some((name) => TOFU_FILE.test(name)) === (program === 'tofu'),
  );
  for await (const [folder, texts] of readFolders(files, folders)) yield* await describe(folder, texts);
}

/** Gives each folder with the texts of its files, by name. */
export async function* readFolders(
  files: CommitFiles,
  folders: [string, string[]][],
): AsyncGenerator<[string, Record<string, string>]> {
  const expected = new Map(folders);
  let texts: Record<string, string> = {};
  let current: string | undefined;
  const paths = folders.flatMap(([folder, names]) => names.map((name) => posix.join(folder, name)));
  for await (const { path, text } of files.read(paths)) {
    const folder = posix.dirname(path);
    if (folder !== current) texts = {};
    current = folder;
    texts[posix.basename(path)] = text;
    // A folder with a file that was left out never gets this far: that file may declare a required variable.
    if (Object.keys(texts).length === expected.get(folder)?.length) yield [folder, texts];
  }
}

/** The files that count, by folder. Hidden folders hold downloads, such as `.terraform/modules`. */
export function listFolders(paths: ReadonlySet<string>): Map<string, string[]> {
  const folders = new Map<string, string[]>();
  for (const path of paths) {
    const name = posix.basename(path);
    if (/(^|\/)\./.test(path) || !(isModuleFile(name) || VALUES_FILE.test(name))) continue;
    // OpenTofu reads `a.tofu` in place of `a.tf`.
    if (/\.tf(\.json)?$/.test(name) && paths.has(path.replace(/\.tf(\.json)?$/, '.tofu$1'))) continue;
    const names = folders.get(posix.dirname(path)) ?? [];
    names.push(name);
    folders.set(posix.dirname(path), names);
  }
  return folders;
}

/** Nothing, when a file cannot be parsed. */
export async function describe(path: string, texts: Record<string, string>): Promise<Asset[]> {
  const module = await readModule(
    Object.fromEntries(Object.entries(texts).filter(([name]) => isModuleFile(name))),
  );
  const values = await readValues(texts);
  if (module.unreadable.length > 0 || !values) return [];
  const variables = module.variables.filter(({ name }) => NAME.test(name) && name !== TAGS_VARIABLE);
  const outputs = module.outputs
    .filter(({ name }) => NAME.test(name))
    // Terraform leaves out an output whose value is null.
    .map(({ name, sensitive }) => ({ name, sensitive: sensitive || looksSecret(name), optional: true }));
  return [{ path, inputs: inputsOf(variables, values), outputs }];
}

/** Undefined when a file cannot be parsed. */
async function readValues(texts: Record<string, string>): Promise<JsonObject | undefined> {
  const rank = (name: string): number => Number(name.includes('.auto.'));
  const names = Object.keys(texts).filter((name) => VALUES_FILE.test(name));
  let values: JsonObject = {};
  for (const name of names.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1))) {
    const document = await parseFile(name, texts[name] ?? '').catch(() => undefined);
    if (!isJsonObject(document)) return undefined;
    values = { ...values, ...document };
  }
  return values;
}
