import { posix } from 'node:path';
import { listNames } from '../../blueprint/suggest.ts';
import { type Parts, partsOf } from '../../catalog/asset-blueprint.ts';
import type { JsonObject } from '../../json.ts';
import { mistake } from '../commands/values.ts';
import { PRODUCTION } from './inventories.ts';
import { type FoundAsset, mayBeDeployed, type Survey } from './survey.ts';

const MAIN_NAMES = ['site', 'main', 'playbook', 'deploy'];
const TEARDOWN = /^(teardown|destroy|undeploy|uninstall)\.ya?ml$/;
const DESTRUCTIVE = /teardown|destroy|undeploy|uninstall|decommission|delete|remove|clean|purge|reset|wipe/i;

export interface Draft {
  blueprint: JsonObject;
  /** The paths of the playbooks and modules in it. */
  used: string[];
  /** The inputs that have no default, each with a value to try if one is known. */
  required: [name: string, example?: string][];
  credentials: { name: string; vaultId: string }[];
}

/** A repository's main module and its main playbook. Where that is not clear, the user must say. */
export function chooseAssets({ assets }: Survey): FoundAsset[] {
  const candidates = assets.filter(
    ({ path }) => mayBeDeployed(path) && !DESTRUCTIVE.test(posix.basename(path)),
  );
  const rank = ({ path }: FoundAsset): number =>
    100 * Number(PRODUCTION.test(path)) + (path === '.' ? 0 : path.split('/').length);
  const ranked = candidates.sort((one, other) => rank(one) - rank(other));
  const playbooks = ranked.filter(isPlaybook);
  const [main] = MAIN_NAMES.flatMap((name) =>
    playbooks.filter(({ path }) => posix.parse(path).name === name),
  );
  if (!main && playbooks.length > 1) {
    throw mistake(
      'No playbook is clearly the main one.',
      `Name it, as in "grainyard init PATH". There are ${listNames(playbooks.map(({ path }) => path))}.`,
    );
  }
  // Manifests and charts beside a playbook or a module are most often applied by it.
  const deployers = ranked.filter(({ kind }) => kind !== 'kubernetes' && kind !== 'helm');
  const other = (deployers.length > 0 ? deployers : ranked).find((asset) => !isPlaybook(asset));
  return [other, main ?? playbooks[0]].flatMap((asset) => asset ?? []);
}

/** A blueprint whose grains run one after the other. */
export function draftBlueprint(chosen: FoundAsset[], survey: Survey): Draft {
  const credentials = (chosen.some(isPlaybook) ? survey.vaultIds : []).map((vaultId) => ({
    name: vaultId === 'default' ? 'vault' : `vault-${vaultId}`,
    vaultId,
  }));
  const inputs: JsonObject = {};
  const outputs: JsonObject = {};
  const grains: JsonObject = {};
  const used = chosen.map(({ path }) => path);
  for (const asset of chosen) {
    const earlier = Object.keys(grains);
    const name = earlier.includes(asset.kind) ? `${asset.kind}-${String(earlier.length + 1)}` : asset.kind;
    const teardown = survey.assets.find(
      ({ path }) =>
        MAIN_NAMES.includes(posix.parse(asset.path).name) &&
        posix.dirname(path) === posix.dirname(asset.path) &&
        TEARDOWN.test(posix.basename(path)),
    );
    const parts = isPlaybook(asset) ? playbookParts(name, asset, survey) : partsOf(name, asset);
    Object.assign(inputs, parts.inputs);
    Object.assign(outputs, parts.outputs);
    const spec = {
      ...parts.spec,
      ...(isPlaybook(asset) &&
        credentials.length > 0 && { authentication: credentials.map((each) => each.name) }),
      ...(teardown && { 'on-destroy': [{ source: { path: teardown.path } }] }),
    };
    grains[name] = { kind: asset.kind, ...(earlier.length > 0 && { 'depends-on': earlier.slice(-1) }), spec };
    if (teardown) used.push(teardown.path);
  }
  const required = Object.entries(inputs).flatMap(([name, input]): Draft['required'] => {
    if (Object.hasOwn(input as JsonObject, 'default')) return [];
    return [
      [name, name === 'inventory' ? survey.inventories.find((path) => !PRODUCTION.test(path)) : undefined],
    ];
  });
  const blueprint = {
    spec_version: 2,
    description: `Deploys ${chosen.map(({ path }) => path).join(' and ')}`,
    ...(Object.keys(inputs).length > 0 && { inputs }),
    grains,
    ...(Object.keys(outputs).length > 0 && { outputs }),
  };
  return { blueprint, used, required, credentials };
}

/** An input would outrank the inventory's variables, so the playbook gets only those that it cannot do without. */
function playbookParts(name: string, asset: FoundAsset, { inventories }: Survey): Parts {
  const [only, second] = inventories;
  if (only === undefined) {
    // A generated blueprint suggests localhost, and here that would be the author's own machine.
    for (const input of asset.wiring?.inputs ?? []) input.fallback = 'required';
    return partsOf(name, asset);
  }
  const needed = asset.inputs.filter(({ fallback }) => fallback === 'required');
  const parts = partsOf(name, { ...asset, inputs: needed, wiring: undefined });
  const inventory = {
    type: 'string',
    description: 'The inventory whose hosts it runs on.',
    'allowed-values': inventories,
    ...(second === undefined && !PRODUCTION.test(only) && { default: only }),
  };
  return {
    ...parts,
    inputs: { inventory, ...parts.inputs },
    spec: { ...parts.spec, 'command-arguments': '-i {{ .inputs.inventory }}' },
  };
}

function isPlaybook({ kind }: FoundAsset): boolean {
  return kind === 'ansible';
}
