import type { Renderer } from '../../blueprint/renderer.ts';
import type { Source } from '../../blueprint/source.ts';
import { type ClusterChoice, prepareCluster, prepareClusterEnv } from '../cluster/spec.ts';
import { type AutoTag, prepareAutoTag } from '../sdk/auto-tag.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import { prepareScript, type Script } from '../sdk/script-spec.ts';
import { HOOK, type KubernetesSpec, manifestsOf } from './spec.ts';

export interface KubernetesJob {
  cluster: ClusterChoice;
  /** For the manifests' `$name`, for kubectl and for the scripts. */
  env: Record<string, string>;
  sources: Source[];
  scripts: Script[];
  autoTag?: AutoTag;
}

export function prepare(spec: KubernetesSpec, phase: Phase, render: Renderer): Prepared<KubernetesJob> {
  const job = { cluster: prepareCluster(spec, render), env: prepareClusterEnv(spec['env-vars'], render) };
  if (phase === 'destroy') return { job: { ...job, sources: [], scripts: [] }, inputs: [] };
  return {
    job: {
      ...job,
      sources: manifestsOf(spec).map((source) => render.source(source)),
      scripts: (spec.scripts?.[HOOK] ?? []).map((script) => prepareScript(script, render)),
      autoTag: prepareAutoTag(spec.tags, render),
    },
    inputs: [],
  };
}
