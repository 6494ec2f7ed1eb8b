import { reviewAwsTags } from '../sdk/aws-tags.ts';
import type { GrainKind } from '../sdk/kind.ts';
import { discover } from './discovery.ts';
import { execute } from './execute.ts';
import type { CloudFormationJob } from './job.ts';
import { prepare } from './prepare.ts';
import { STOP } from './run-tool.ts';
import { isInS3 } from './s3-source.ts';
import { type CloudFormationSpec, specSchema } from './spec.ts';

export const cloudformation: GrainKind<CloudFormationSpec, CloudFormationJob> = {
  schema: specSchema,
  yaml11Keys: ['auto-tag'],
  readsTags: true,
  review: reviewAwsTags,
  laterPaths: [],
  sources: ({ source }, phase) => (phase === 'destroy' || isInS3(source) ? [] : [source]),
  prepare,
  execute,
  tools: [],
  setsPath: () => false,
  discover,
  graceSeconds: STOP.graceSeconds,
};
