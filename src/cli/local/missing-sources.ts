import { existsSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import path from 'node:path';
import { isDirectUrl } from '../../blueprint/direct-url.ts';
import type { SourceSpec } from '../../blueprint/fields.ts';
import type { Blueprint, GrainDefinition } from '../../blueprint/model.ts';
import { normalisePath } from '../../blueprint/repository-path.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import { kinds } from '../../grains/kinds.ts';
import type { Problem } from '../../problem.ts';
import { findRoot } from './working-tree.ts';

/** The plain paths into its own repository that a blueprint names and its working tree lacks. */
export async function findMissingSources(
  { grains, environment }: Blueprint,
  file: string,
): Promise<Problem[]> {
  const found = await findRoot(path.join(await realpath(path.dirname(file)), path.basename(file)));
  // Outside git, nothing else tells that the repository starts above this folder.
  const root =
    environment && path.basename(found) === 'environments' && !existsSync(path.join(found, '.git'))
      ? path.dirname(found)
      : found;
  const problems: Problem[] = [];
  for (const grain of grains) {
    const own = sourcesOf(grain).filter(
      (source) => !(source.store ?? source.branch ?? source.tag ?? source.commit),
    );
    const paths = own.map((source) => source.path).filter((name) => !isTemplate(name) && !isDirectUrl(name));
    for (const name of new Set(paths.map(normalisePath))) {
      if (existsSync(path.join(root, name))) continue;
      problems.push({
        code: 'source_not_found',
        message: `Grain "${grain.name}": ${root} has no "${name}".`,
        hint: didYouMean(name, await listAround(root, name)) ?? 'Paths start at the root of the repository.',
        line: grain.line,
      });
    }
  }
  return problems;
}

function sourcesOf({ kind: name, spec, shared }: GrainDefinition): SourceSpec[] {
  const kind = kinds.get(name);
  const own =
    kind && 'sources' in kind ? [...kind.sources(spec, 'deploy'), ...kind.sources(spec, 'destroy')] : [];
  return [...own, ...shared['workspace-directories'].map(({ source }) => source)];
}

/** What is under the deepest folder of the path that exists, but for hidden folders and packages. */
async function listAround(root: string, name: string): Promise<string[]> {
  let folder = path.dirname(name);
  while (!existsSync(path.join(root, folder))) folder = path.dirname(folder);
  let level = [folder];
  const found: string[] = [];
  for (let depth = path.relative(folder, name).split('/').length; depth > 0; depth--) {
    const lists = level.map(async (each) =>
      (await readdir(path.join(root, each)).catch(() => [])).map((entry) => path.join(each, entry)),
    );
    level = (await Promise.all(lists)).flat().filter((each) => !/(^|\/)(\.|node_modules)/.test(each));
    found.push(...level);
  }
  return found;
}
