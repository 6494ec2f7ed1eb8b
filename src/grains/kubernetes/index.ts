import { KUBECTL } from '../cluster/kubectl.ts';
import type { GrainKind } from '../sdk/kind.ts';
import { outputsByHook } from '../sdk/script-spec.ts';
import { discover } from './discovery.ts';
import { execute } from './execute.ts';
import { type KubernetesJob, prepare } from './prepare.ts';
import { type KubernetesSpec, sourcesOf, specSchema } from './spec.ts';

export const kubernetes: GrainKind<KubernetesSpec, KubernetesJob> = {
  schema: specSchema,
  yaml11Keys: ['auto-tag'],
  laterPaths: [],
  readsPermissions: true,
  readsTags: true,
  scriptOutputs: ({ scripts }) => outputsByHook(scripts),
  sources: sourcesOf,
  prepare,
  execute,
  tools: [[KUBECTL]],
  setsPath: ({ env }) => 'PATH' in env,
  discover,
};
