import type { GrainKind } from '../sdk/kind.ts';
import { withLogins } from '../ssh/open.ts';
import { chooseBinary, TOOLS } from './binary.ts';
import { discover } from './discovery.ts';
import { execute, type OpenSession } from './execute.ts';
import { findModuleFolder } from './folder.ts';
import { isModuleFile } from './module.ts';
import type { Program, TerraformJob } from './job.ts';
import { secretsInPlan } from './policies.ts';
import { prepare } from './prepare.ts';
import { Session, STOP } from './session.ts';
import { sourcesOf, specSchema, type TerraformSpec } from './spec.ts';
import { findState } from './state.ts';

const openSession: OpenSession<TerraformJob> = async (job, run, { checkout, env, earlier }) => {
  const folder = await findModuleFolder(checkout, isModuleFile);
  return new Session(run, await chooseBinary(job, earlier.binary, env, run), folder, env);
};

/** What the kinds that run Terraform have in common. */
export const SHARED = {
  schema: specSchema,
  yaml11Keys: ['auto-approve', 'shared-state'],
  laterPaths: [
    ['scripts', 'pre-tf-destroy'],
    ['scripts', 'pre-tofu-destroy'],
  ],
  sources: sourcesOf,
  setsPath: ({ env }) => 'PATH' in env,
  graceSeconds: STOP.graceSeconds,
  rescue: findState,
  policies: { package: 'torque.terraform_plan', secretsIn: secretsInPlan },
} satisfies Partial<GrainKind<TerraformSpec, TerraformJob>>;

export const terraform = kindFor('terraform');
export const opentofu = kindFor('tofu');

function kindFor(program: Program): GrainKind<TerraformSpec, TerraformJob> {
  return {
    ...SHARED,
    prepare: (spec, phase, render) => prepare(program, spec, phase, render),
    execute: (job, run) => withLogins(run, (loggedIn) => execute(job, loggedIn, openSession)),
    tools: [program === 'terraform' ? [TOOLS.terraform, TOOLS.tofu] : [TOOLS.tofu]],
    discover: (files) => discover(files, program),
  };
}
