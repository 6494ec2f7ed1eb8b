import { posix } from 'node:path';
import { isJsonObject, type JsonObject } from '../../json.ts';
import type { Asset, AssetInput, CommitFiles } from '../sdk/discovery.ts';
import { TAGS_VARIABLE } from '../sdk/run.ts';
import { inputsOf } from '../terraform/discovery-inputs.ts';
import { describe, listFolders, NAME, readFolders } from '../terraform/discovery.ts';
import { parseFile } from '../terraform/module.ts';
import { CONFIG_FILES } from './names.ts';

interface Unit {
  path: string;
  config: JsonObject;
  /** The module's folder, if the unit's own file tells that it is in the repository. */
  module?: string;
}

/** Each folder with a `terragrunt.hcl` is a unit, unless that file only holds settings for the folders below. */
export async function* discover(files: CommitFiles): AsyncGenerator<Asset> {
  const folders = listFolders(files.paths);
  const paths = [...files.paths].filter(
    (path) => CONFIG_FILES.includes(posix.basename(path)) && !/(^|\/)\./.test(path),
  );
  const units: Unit[] = [];
  for await (const { path: file, text } of files.read(paths)) {
    const config = await parseFile(posix.basename(file), text).catch(() => undefined);
    if (!isJsonObject(config)) continue;
    const path = posix.dirname(file);
    const { source } = terraformBlock(config);
    const isParent = paths.some((other) => other !== file && (path === '.' || other.startsWith(`${path}/`)));
    if (folders.has(path) || config.include !== undefined || (source !== undefined && !isParent))
      units.push({ path, config, module: typeof source === 'string' ? folderOf(source, path) : path });
  }

  const used = new Set(units.map(({ module }) => module));
  const modules = new Map<string | undefined, Asset | undefined>();
  const wanted = [...folders].filter(([folder]) => used.has(folder));
  for await (const [folder, texts] of readFolders(files, wanted))
    modules.set(folder, (await describe(folder, texts))[0]);
  for (const unit of units) yield assetOf(unit, modules.get(unit.module));
}

function terraformBlock({ terraform }: JsonObject): JsonObject {
  const block = Array.isArray(terraform) ? terraform[0] : terraform;
  return isJsonObject(block) ? block : {};
}

function folderOf(source: string, unit: string): string | undefined {
  const [, start, rest] =
    /^(\$\{get_repo_root\(\)\}|\$\{get_terragrunt_dir\(\)\}|(?=\.))([^$]*)$/.exec(source) ?? [];
  return rest === undefined ? undefined : posix.join(start?.includes('repo') ? '.' : unit, rest, '.');
}

/** A default would outrank the unit's own value, which only Terragrunt can work out. So no input has one. */
function assetOf({ path, config }: Unit, module: Asset | undefined): Asset {
  const { inputs = {}, include } = config;
  const given = isJsonObject(inputs) ? inputs : {};
  const variables = Object.keys(given)
    .filter((name) => NAME.test(name) && name !== TAGS_VARIABLE)
    .map((name) => ({ name, sensitive: false }));
  const own = inputsOf(variables, given);
  const isAllKnown = isJsonObject(inputs) && !include && !terraformBlock(config).extra_arguments;
  const leaveUnset = (input: AssetInput): AssetInput =>
    input.fallback === 'required' && isAllKnown && !Object.hasOwn(given, input.name)
      ? input
      : {
          ...input,
          type: input.type === 'list' || input.type === 'dict' ? input.type : 'string',
          fallback: 'unset',
        };
  return { path, inputs: (module?.inputs ?? own).map(leaveUnset), outputs: module?.outputs ?? [] };
}
