import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Script } from '../sdk/script-spec.ts';
import { findSourceFile } from '../sdk/source-file.ts';
import { readConfig, type Setting } from './config.ts';
import type { Step } from './job.ts';
import { fileIn, listOptions, loginOptions, longFileOptions, type Option } from './options.ts';
import { locateArguments, type Playbook } from './playbook.ts';
import type { Target } from './targets.ts';

const inventorySetting: Setting = ['ANSIBLE_INVENTORY', 'defaults.inventory'];
const stockInventory = '/etc/ansible/hosts';

/** They say how to read the inventory and how to log in to its hosts. */
const inheritedOptions = new Set([
  '-i',
  '--vault-id',
  '--become-method',
  ...loginOptions,
  ...longFileOptions,
]);
const inheritedInputs =
  /^(?:ansible_(?:(?:ssh_|become_)?pass(?:word)?|(?:ssh_)?(?:user|private_key_file)|ssh_\w+_args)|grainyard_deploy_\w+)$/;

/** The deploy, for a teardown's or an action's playbook that names no inventory. */
export interface Inheritance {
  deploy: Step;
  playbook: Playbook;
  hosts: Target[];
}

export async function inheritFrom(deploy: Step, hosts: Target[], run: Run): Promise<Inheritance> {
  const checkout = await run.checkout(deploy.source);
  // The deploy's playbook only marks the place of its files. A commit that fixes the teardown may have removed it.
  const file = resolve(checkout.root, checkout.path);
  const playbook = await findSourceFile(checkout, 'playbook').catch(() => ({
    file,
    folder: resolve(file, '..'),
    root: checkout.root,
  }));
  return { deploy, playbook, hosts };
}

/** The deploy's scripts, if they may be what wrote or chose its inventory, its key or its vault password. */
export async function scriptsToRepeat(inheritance: Inheritance, teardown: Step, run: Run): Promise<Script[]> {
  const { deploy, playbook, hosts } = inheritance;
  const own = new Set(teardown.scripts.map((script) => JSON.stringify(script)));
  const scripts = deploy.scripts.filter((script) => !own.has(JSON.stringify(script)));
  if (scripts.length === 0) return [];

  const options = optionsOf(inheritance, run).filter(({ option }) => inheritedOptions.has(option));
  const isFileMissing = options
    .map(fileIn)
    .some((file) => file && !file.includes(',') && !existsSync(resolve(run.home, file)));
  const config = await readConfig(playbook, run.home, resolveEnv(run, deploy.env));
  const mayChoose = !namesInventory(inheritance, run) && (hosts.length > 0 || config.get(inventorySetting));
  return isFileMissing || mayChoose ? scripts : [];
}

/** What makes `ansible-playbook` read the deploy's inventory and log in as the deploy did. They come before its own. */
export async function inheritedArguments(
  inheritance: Inheritance,
  env: EnvChanges,
  run: Run,
): Promise<{ args: string[]; env: EnvChanges; config?: string }> {
  const { deploy, playbook } = inheritance;
  const args = optionsOf(inheritance, run)
    .filter(({ option }) => inheritedOptions.has(option) || (option === '-e' && run.phase === 'action'))
    .map(({ option, value }) => `${option}=${value}`);
  const config = await readConfig(playbook, run.home, resolveEnv(run, { ...env, ...deploy.env }));
  const inventory = config.list(inventorySetting) ?? [stockInventory];
  return { args, config: config.file, env: { [inventorySetting[0]]: inventory.join(',') } };
}

/** The deploy's inputs that log in, and the supplied texts to which its inventory refers. */
export function inheritedExtraVars({ deploy }: Inheritance): Step['extraVars'] {
  return Object.fromEntries(Object.entries(deploy.extraVars).filter(([name]) => inheritedInputs.test(name)));
}

export function optionsOf({ deploy, playbook }: Inheritance, { home }: Run): Option[] {
  return listOptions(locateArguments(deploy.words, playbook, home));
}

function namesInventory(inheritance: Inheritance, run: Run): boolean {
  return (
    Boolean(inheritance.deploy.inventory) || optionsOf(inheritance, run).some(({ option }) => option === '-i')
  );
}
