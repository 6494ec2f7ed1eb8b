import { KUBECTL } from '../cluster/kubectl.ts';
import type { GrainKind } from '../sdk/kind.ts';
import { outputsByHook } from '../sdk/script-spec.ts';
import { discover } from './discovery.ts';
import { execute } from './execute.ts';
import { HELM } from './helm.ts';
import type { HelmJob } from './job.ts';
import { prepare } from './prepare.ts';
import { CHART_STORE, type HelmSpec, sourcesOf, specSchema } from './spec.ts';

export const helm: GrainKind<HelmSpec, HelmJob> = {
  schema: specSchema,
  yaml11Keys: ['auto-tag'],
  laterPaths: [],
  scriptOutputs: ({ scripts }) => outputsByHook(scripts),
  readsPermissions: true,
  readsTags: true,
  otherStores: CHART_STORE,
  sources: sourcesOf,
  prepare,
  execute,
  tools: [[HELM], [KUBECTL]],
  setsPath: ({ env }) => 'PATH' in env,
  discover,
};
