import type { GrainKind } from '../kind.ts';
import { discover } from './discovery/discover.ts';
import { execute } from './execute.ts';
import type { AnsibleJob } from './job.ts';
import { prepare } from './prepare.ts';
import { sourcesOf, specSchema, type AnsibleSpec } from './spec.ts';
import { ansiblePlaybook } from './tool.ts';

export const ansible: GrainKind<AnsibleSpec, AnsibleJob> = {
  schema: specSchema,
  yaml11Keys: ['inputs', 'inventory-file'],
  destroyPaths: [['on-destroy']],
  sources: sourcesOf,
  prepare,
  execute,
  tools: [ansiblePlaybook],
  setsPath: ({ steps }) => steps.every(({ env }) => 'PATH' in env),
  discover,
};
