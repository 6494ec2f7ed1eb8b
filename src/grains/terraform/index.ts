import type { GrainKind } from '../sdk/kind.ts';
import { withLogins } from '../ssh/open.ts';
import { TOOLS } from './binary.ts';
import { discover } from './discovery.ts';
import { execute } from './execute.ts';
import type { Program, TerraformJob } from './job.ts';
import { secretsInPlan } from './policies.ts';
import { prepare } from './prepare.ts';
import { STOP } from './session.ts';
import { sourcesOf, specSchema, type TerraformSpec } from './spec.ts';
import { findState } from './state.ts';

export const terraform = kindFor('terraform');
export const opentofu = kindFor('tofu');

function kindFor(program: Program): GrainKind<TerraformSpec, TerraformJob> {
  return {
    schema: specSchema,
    yaml11Keys: ['auto-approve', 'shared-state'],
    laterPaths: [
      ['scripts', 'pre-tf-destroy'],
      ['scripts', 'pre-tofu-destroy'],
    ],
    sources: sourcesOf,
    prepare: (spec, phase, render) => prepare(program, spec, phase, render),
    execute: (job, run) => withLogins(run, (loggedIn) => execute(job, loggedIn)),
    tools: [program === 'terraform' ? [TOOLS.terraform, TOOLS.tofu] : [TOOLS.tofu]],
    setsPath: ({ env }) => 'PATH' in env,
    discover: (files) => discover(files, program),
    graceSeconds: STOP.graceSeconds,
    rescue: findState,
    policies: { package: 'torque.terraform_plan', secretsIn: secretsInPlan },
  };
}
