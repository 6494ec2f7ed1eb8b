import { tagsSchema } from '../sdk/auto-tag.ts';
import { reviewAwsTags } from '../sdk/aws-tags.ts';
import type { GrainKind } from '../sdk/kind.ts';
import type { Tool } from '../sdk/tool.ts';
import { withLogins } from '../ssh/open.ts';
import { execute } from '../terraform/execute.ts';
import { SHARED, terraform } from '../terraform/index.ts';
import { discover } from './discovery.ts';
import { prepare, type TerragruntJob, type TerragruntSpec } from './prepare.ts';
import { openSession } from './unit.ts';

const TOOL: Tool = { program: 'terragrunt', askVersion: (file, ask) => ask(file, ['--version']) };

/** The Terraform kind, with Terragrunt to assemble the module and to start the program. */
export const terragrunt: GrainKind<TerragruntSpec, TerragruntJob> = {
  ...SHARED,
  schema: SHARED.schema.extend({ tags: tagsSchema.optional() }),
  yaml11Keys: [...SHARED.yaml11Keys, 'auto-tag'],
  readsTags: true,
  review: reviewAwsTags,
  readsAncestors: true,
  prepare,
  execute: (job, run) => withLogins(run, (loggedIn) => execute(job, loggedIn, openSession)),
  tools: [[TOOL], ...terraform.tools],
  discover,
};
