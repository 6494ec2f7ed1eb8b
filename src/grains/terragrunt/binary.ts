import { basename } from 'node:path';
import { Refusal } from '../../problem.ts';
import { type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import { findProgram } from '../sdk/programs.ts';
import type { Workspace } from '../sdk/workspace.ts';
import { type Binary, chooseBinary } from '../terraform/binary.ts';
import type { TerraformJob } from '../terraform/job.ts';
import type { Deployment } from '../terraform/record.ts';

const PROGRAM_NAME = /^(terraform|tofu)(?:[-_]v?(\d+(?:\.\d+)+))?$/;

/**
 * Goes by `TG_TF_PATH`, and then by the unit's `terraform_binary`, which is `configured`. With neither, a `version` is
 * Terraform's, as in Torque. Otherwise Terragrunt prefers OpenTofu, and a deployed grain stays with its program.
 */
export function chooseProgram(
  { version }: TerraformJob,
  configured: string | undefined,
  { binary: earlier }: Deployment,
  env: EnvChanges,
  workspace: Workspace,
): Promise<Binary> {
  const { TG_TF_PATH, TERRAGRUNT_TFPATH, PATH = '' } = resolveEnv(workspace, env);
  const usual = earlier?.name ?? (findProgram('tofu', PATH) ? 'tofu' : 'terraform');
  const named = [TG_TF_PATH, TERRAGRUNT_TFPATH, configured, version && 'terraform'].find(Boolean);
  const [, program, namedVersion] = PROGRAM_NAME.exec(basename(named ?? usual)) ?? [];
  if (program === 'terraform' || program === 'tofu')
    return chooseBinary({ program, version: version ?? (named && namedVersion) }, earlier, env, workspace);
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: `Terragrunt is set to run "${String(named)}", which is neither terraform nor tofu.`,
    hint: 'Set TG_TF_PATH to terraform or tofu under env-vars. It outranks terraform_binary.',
  });
}
