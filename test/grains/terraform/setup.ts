import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { createRenderer } from '../../../src/blueprint/renderer.ts';
import { writeBlueprint } from '../../../src/catalog/asset-blueprint.ts';
import { executedKind, kinds } from '../../../src/grains/kinds.ts';
import type { Asset } from '../../../src/grains/sdk/discovery.ts';
import type { Phase } from '../../../src/grains/sdk/kind.ts';
import type { Run } from '../../../src/grains/sdk/run.ts';
import { blueprint } from '../../support/client.ts';
import { createWorkspace, scopeOf, supplied, temporaryFolder, type Tree } from '../../support/grain.ts';

interface Grain {
  kind?: string;
  /** The module is in the folder `module` unless this says otherwise. */
  spec?: object;
  inputs?: Record<string, unknown>;
}

type Place = Parameters<typeof createWorkspace>[0];

export function readGrain({ kind = 'terraform', spec, inputs = {} }: Grain) {
  const declared = Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]));
  const it = { kind, spec: { source: { path: 'module' }, ...spec } };
  return readBlueprint(blueprint({ inputs: declared, grains: { it } }), kinds);
}

export function prepareGrain(grain: Grain, phase: Phase = 'deploy') {
  const { blueprint: read, errors } = readGrain(grain);
  if (!read) throw new Error(`The test's blueprint has errors: ${JSON.stringify(errors)}`);
  const render = createRenderer(scopeOf({ inputs: supplied(grain.inputs ?? {}) }));
  return executedKind(grain.kind ?? 'terraform').prepare(read.grains[0]?.spec, phase, render);
}

/** A grain whose runs share nothing but its stored state and record. Providers come from `mirror` or from nowhere. */
export async function createGrain(grain: Grain & { files: Tree; bin?: string; mirror?: string }) {
  const folder = await temporaryFolder();
  const config = join(folder, 'terraformrc');
  await writeFile(
    config,
    `provider_installation {\n filesystem_mirror { path = "${grain.mirror ?? folder}" }\n}\n`,
  );
  const states: string[] = [];
  let deployment: unknown;

  async function start(
    phase: Run['phase'],
    { approvedPlan, ...place }: Place & { approvedPlan?: string } = {},
  ) {
    const job = prepareGrain(grain, phase === 'destroy' ? phase : 'deploy')?.job;
    const { workspace, log } = await createWorkspace({
      files: grain.files,
      bin: grain.bin,
      ...place,
      env: { TF_CLI_CONFIG_FILE: config, ...place.env },
    });
    const run = {
      ...workspace,
      environmentId: 'e12345678901',
      stateName: 'data/my db',
      phase,
      approvedPlan,
      checkPolicies: place.checkPolicies,
      credentials: [],
      tags: new Map([
        ['cost-center', 'web & shop'],
        ['a=b', 'c'],
        ['team', 'web'],
      ]),
      claimState: () => Promise.resolve(),
      deployment,
      saveDeployment: (record) => Promise.resolve(void (deployment = JSON.parse(JSON.stringify(record)))),
      loadState: () => Promise.resolve(states.at(-1)),
      saveState: (state: string) => Promise.resolve(void states.push(state)),
    } as unknown as Run;
    const done = executedKind(grain.kind ?? 'terraform').execute(JSON.parse(JSON.stringify(job)), run);
    return { done: done.finally(workspace.close), log, scratch: workspace.scratch };
  }

  async function run(...args: Parameters<typeof start>) {
    const { done, log } = await start(...args);
    return { ...(await done), log: log() };
  }

  return { folder, states, start, run };
}

export function resourcesIn(state = '{"resources":[]}'): string[] {
  const { resources } = JSON.parse(state) as { resources: { name: string; instances: unknown[] }[] };
  return resources.filter(({ instances }) => instances.length > 0).map(({ name }) => name);
}

/** A file with no text is one that the catalog leaves out. Each asset must make a faultless blueprint. */
export async function assetsIn(files: Record<string, string | undefined>, kind = 'terraform') {
  async function* read(paths: Iterable<string>) {
    for (const path of paths) {
      const text = files[path];
      if (text !== undefined) yield await Promise.resolve({ path, text });
    }
  }
  const assets: Asset[] = [];
  for await (const asset of executedKind(kind).discover?.({ paths: new Set(Object.keys(files)), read }) ??
    []) {
    const { errors, warnings } = readBlueprint(writeBlueprint(kind, asset), kinds);
    expect([...errors, ...warnings]).toEqual([]);
    assets.push(asset);
  }
  return assets;
}
