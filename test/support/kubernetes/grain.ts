import { randomUUID } from 'node:crypto';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { createRenderer } from '../../../src/blueprint/renderer.ts';
import type { Scope } from '../../../src/blueprint/scope.ts';
import { executedKind, kinds } from '../../../src/grains/kinds.ts';
import type { Outcome, Phase } from '../../../src/grains/sdk/kind.ts';
import type { Run } from '../../../src/grains/sdk/run.ts';
import { parseStored, stringifyStored } from '../../../src/json-text.ts';
import type { Json } from '../../../src/json.ts';
import { problemOf } from '../../../src/problem.ts';
import { blueprint } from '../client.ts';
import { createWorkspace, scopeOf, supplied, type Tree } from '../grain.ts';
import type { Cluster } from './cluster.ts';

export interface ClusterGrain {
  kind: string;
  spec: object;
  files?: Tree;
  /** Declared in the blueprint, and supplied. */
  inputs?: Record<string, unknown>;
  scope?: Partial<Scope>;
  /** In place of what the run would have, such as its `credentials`, `tags` or `dryRun`. */
  run?: Partial<Run>;
  signal?: AbortSignal;
  /** The run gets no further than saving its first record, as when its agent is killed. */
  diesAfterSave?: boolean;
}

export function prepareJob({ kind, spec, inputs = {}, scope }: ClusterGrain, phase: Phase = 'deploy') {
  const declared = Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]));
  const read = readBlueprint(blueprint({ inputs: declared, grains: { it: { kind, spec } } }), kinds);
  if (!read.blueprint) throw new Error(`The test's blueprint has errors: ${JSON.stringify(read.errors)}`);
  const render = createRenderer(scopeOf({ inputs: supplied(inputs), ...scope }));
  return executedKind(kind).prepare(read.blueprint.grains[0]?.spec, phase, render)?.job;
}

/**
 * A grain of a new environment, whose runs share nothing but its record. It has the cluster's credential, with a new
 * namespace in its context. Each run may replace parts of the grain.
 */
export async function createClusterGrain(cluster: Cluster, grain: ClusterGrain) {
  const namespace = await cluster.newNamespace();
  const environmentId = randomUUID().slice(-12);
  let deployment: Json | undefined;

  async function execute(phase: Phase, changes: Partial<ClusterGrain> = {}) {
    const now = { ...grain, ...changes, run: { ...grain.run, ...changes.run } };
    const job = parseStored(stringifyStored(prepareJob(now, phase)));
    const { workspace, log } = await createWorkspace({
      files: now.files,
      bin: cluster.bin,
      signal: now.signal,
    });
    const secrets: string[] = [];
    const run = {
      ...{ ...workspace, environmentId, stateName: 'it', phase, deployment, tags: new Map(), hostKeys: [] },
      credentials: [cluster.credential({ namespace })],
      addSecrets: (texts: string[]) => Promise.resolve(void secrets.push(...texts)),
      saveDeployment(record: Json) {
        if (!now.run.dryRun) deployment = parseStored(stringifyStored(record)) as Json;
        return now.diesAfterSave ? Promise.reject(new Error('killed')) : Promise.resolve();
      },
      ...now.run,
    } as Run;
    const outcome = await executedKind(now.kind)
      .execute(job, run)
      .catch((error: unknown): Outcome => ({ error: problemOf(error), outputs: {}, warnings: [] }))
      .finally(workspace.close);
    return { ...outcome, log: log(), secrets };
  }

  const dryRun = (purpose: Run['dryRun'], phase: Phase, changes: Partial<ClusterGrain> = {}) =>
    execute(phase, { ...changes, run: { ...changes.run, dryRun: purpose } });
  return {
    ...{ namespace, environmentId },
    editRecord(edit: (text: string) => string) {
      deployment = parseStored(edit(stringifyStored(deployment))) as Json;
    },
    deploy: (changes?: Partial<ClusterGrain>) => execute('deploy', changes),
    destroy: (changes?: Partial<ClusterGrain>) => execute('destroy', changes),
    preview: (changes?: Partial<ClusterGrain>, phase: Phase = 'deploy') => dryRun('preview', phase, changes),
    checkDrift: (changes?: Partial<ClusterGrain>) => dryRun('drift_check', 'deploy', changes),
  };
}
