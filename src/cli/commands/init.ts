import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { didYouMean, listNames } from '../../blueprint/suggest.ts';
import { toYaml } from '../../catalog/asset-blueprint.ts';
import { Refusal } from '../../problem.ts';
import { chooseAssets, type Draft, draftBlueprint } from '../init/draft.ts';
import { type FoundAsset, mayBeDeployed, type Survey, surveyRepository } from '../init/survey.ts';
import { readFolder } from '../local/supplies.ts';
import { findRoot } from '../local/working-tree.ts';
import { out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';
import { mistake } from './values.ts';

export const act: Action = async (given, options) => {
  const here = await readFolder('--root', options.root ?? '.');
  const root = options.root === undefined ? await findRoot(path.join(here, 'file')) : here;
  const survey = await surveyRepository(root);
  const chosen =
    given.length > 0
      ? given.map((name) => findAsset(survey, path.relative(root, path.resolve(here, name)) || '.'))
      : chooseAssets(survey);
  if (chosen.length === 0) {
    throw new Refusal('not_found', {
      code: 'nothing_to_deploy',
      message: `Found no playbook or Terraform module to deploy in ${root}.`,
      hint: 'Run it in the repository, or name one. Files that git ignores do not count.',
    });
  }

  const name = (options.name ?? path.basename(root)).replace(/[^\p{L}\p{N}_-]+/gu, '-');
  const file = path.relative('.', path.join(root, 'blueprints', `${name}.yaml`));
  if ([file, file.replace(/yaml$/, 'yml')].some(existsSync))
    throw mistake(`There is already a blueprint "${name}".`, 'Choose another name with --name.');
  const draft = draftBlueprint(chosen, survey);
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, toYaml(draft.blueprint), { flag: 'wx' });

  const others = survey.assets
    .map((asset) => asset.path)
    .filter((each) => mayBeDeployed(each) && !draft.used.includes(each));
  if (options.json)
    printJson({
      file,
      used: draft.used,
      others,
      inventories: survey.inventories,
      next: commandFor(file, draft),
    });
  else for (const line of explain(file, draft, others)) out.say(plainLine(line));
  return EXIT.ok;
};

function findAsset({ assets }: Survey, wanted: string): FoundAsset {
  const paths = assets.map((asset) => asset.path);
  const found = assets[paths.indexOf(wanted)];
  if (found) return found;
  throw mistake(
    `"${wanted}" is no playbook or module of this repository.`,
    didYouMean(wanted, paths) ?? `It has ${listNames(paths)}.`,
  );
}

function explain(file: string, draft: Draft, others: string[]): string[] {
  const credentials = draft.credentials.map(({ name, vaultId }) => {
    const id = vaultId === 'default' ? '' : `, vault_id: ${vaultId}`;
    return `  - { name: ${name}, cloud_type: vault, credential_data: { password: 'THE PASSWORD'${id} } }`;
  });
  return [
    `Wrote ${file} for ${listNames(draft.used)}.`,
    ...(others.length > 0
      ? [`It leaves out ${listNames(others)}. For one of those: grainyard init PATH --name NAME`]
      : []),
    ...(credentials.length > 0
      ? ['', 'The repository has a vault. Write this to ~/credentials.yaml:', ...credentials]
      : []),
    '',
    'Read the blueprint, and then deploy it from here:',
    `  ${commandFor(file, draft)}`,
    '',
    'For a server, commit it and connect the repository.',
    ...(credentials.length > 0 ? ['Store the same vault credentials in the space there.'] : []),
    'If its hosts need an SSH key, store that as a credential too, and list it under "authentication".',
  ];
}

function commandFor(file: string, { required, credentials }: Draft): string {
  const quote = (word: string): string =>
    /^[\w./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const inputs = required.map(([name, example = 'VALUE']) => ` --input ${quote(`${name}=${example}`)}`);
  return `grainyard run ${quote(file)}${inputs.join('')}${credentials.length > 0 ? ' --credentials ~/credentials.yaml' : ''}`;
}
