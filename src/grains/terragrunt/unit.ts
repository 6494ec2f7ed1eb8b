import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../problem.ts';
import { awsTags } from '../sdk/aws-tags.ts';
import { resolveEnv } from '../sdk/commands.ts';
import { findProgram } from '../sdk/programs.ts';
import type { Run } from '../sdk/run.ts';
import type { OpenSession } from '../terraform/execute.ts';
import { replaceFile } from '../terraform/files.ts';
import { findModuleFolder, notFound } from '../terraform/folder.ts';
import { chooseProgram } from './binary.ts';
import { CACHE, CONFIG_FILES } from './names.ts';
import type { TerragruntJob } from './prepare.ts';
import { TerragruntSession } from './session.ts';

const UNATTENDED = {
  TG_NON_INTERACTIVE: 'true',
  TG_NO_COLOR: 'true',
  TG_NO_TIPS: 'true',
  TG_LOG_FORMAT: 'bare',
  // The agent has a cache that outlasts the run.
  TG_NO_AUTO_PROVIDER_CACHE_DIR: 'true',
};

/** A unit is Terragrunt's word for a folder with a `terragrunt.hcl`. */
export const openSession: OpenSession<TerragruntJob> = async (job, run, { checkout, env, earlier }) => {
  const { root, path } = checkout;
  const unit = await findModuleFolder(checkout, (name) => CONFIG_FILES.includes(name));
  const variables = resolveEnv(run, env);
  const hasConfig = 'TG_CONFIG' in variables || CONFIG_FILES.some((name) => existsSync(join(unit, name)));
  if (!hasConfig && job.hooks.preInit.length === 0)
    throw notFound(path, `The folder "${path}" has no terragrunt.hcl.`);
  if (!findProgram('terragrunt', variables.PATH ?? '')) {
    throw new Refusal('invalid', {
      code: 'tool_not_found',
      message: 'Terragrunt is not installed on this agent.',
      hint: "Put terragrunt 1.0 or later on the agent's PATH.",
    });
  }
  await rm(join(unit, CACHE), { recursive: true, force: true });
  await markRepository(root);
  const binary = await chooseProgram(job, undefined, earlier, env, run);
  return new TerragruntSession(
    run,
    binary,
    { job, root, folder: unit, earlier },
    { ...UNATTENDED, ...(job.isTagged && defaultTags(run)), ...env },
  );
};

/** The AWS provider adds these to its `default_tags`, from release 5.62. A tag that the provider block sets outranks them. */
function defaultTags(run: Run): Record<string, string> {
  // The name of a variable ends at its first "=".
  const { tags, warnings } = awsTags(
    new Map([...run.tags].map(([name, value]) => [name.replaceAll('=', '_'), value])),
  );
  for (const { message } of warnings) run.say(message);
  const variables = tags.map(([name, value]) => [`TF_AWS_DEFAULT_TAGS_${name}`, value] as const);
  return Object.fromEntries(variables.filter(([name]) => !(name in run.env)));
}

/** A checkout has no history, and `get_repo_root()` asks git where it starts. */
async function markRepository(root: string): Promise<void> {
  const git = join(root, '.git');
  if (existsSync(git)) return;
  for (const name of ['objects', 'refs']) await mkdir(join(git, name), { recursive: true });
  await replaceFile(join(git, 'HEAD'), 'ref: refs/heads/main\n');
}
