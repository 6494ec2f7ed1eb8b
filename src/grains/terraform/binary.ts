import { basename, join } from 'node:path';
import { type Problem, Refusal } from '../../problem.ts';
import { type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import { findInstalled, type Installed, type Tool } from '../sdk/tool.ts';
import type { Workspace } from '../sdk/workspace.ts';
import { readText } from './files.ts';
import type { Program, TerraformJob } from './job.ts';
import type { Deployment } from './record.ts';

const TITLES = { terraform: 'Terraform', tofu: 'OpenTofu' };

export const TOOLS = { terraform: toolFor('terraform'), tofu: toolFor('tofu') };

export interface Binary {
  program: Program;
  title: string;
  file: string;
  warnings: Problem[];
  choice: Deployment['binary'];
}

/** A grain stays with the file that it was deployed with, while that is installed and the grain asks for the same. */
export async function chooseBinary(
  job: Pick<TerraformJob, 'program' | 'version'>,
  earlier: Deployment['binary'],
  env: EnvChanges,
  workspace: Workspace,
): Promise<Binary> {
  const path = resolveEnv(workspace, env).PATH ?? '';
  const [terraform, tofu] = await Promise.all([
    findInstalled(TOOLS.terraform, path),
    findInstalled(TOOLS.tofu, path),
  ]);
  const wanted = `${job.program} ${job.version ?? ''}`;
  const isEarlier = ({ file }: Installed): boolean =>
    earlier?.wanted === wanted && basename(file) === earlier.name;
  const installed = [...terraform, ...tofu].some(isEarlier)
    ? { terraform: terraform.filter(isEarlier), tofu: tofu.filter(isEarlier) }
    : { terraform, tofu };
  const binary = await chooseAmong(installed, job, env, workspace);
  return { ...binary, choice: { wanted, name: basename(binary.file) } };
}

/** Starts a program to ask its version only when the grain wants one that no file's name gives. */
async function chooseAmong(
  installed: Record<Program, Installed[]>,
  { program, version: wanted }: Pick<TerraformJob, 'program' | 'version'>,
  env: EnvChanges,
  workspace: Workspace,
): Promise<Omit<Binary, 'choice'>> {
  const own = installed[program];
  const plain = own.find(({ version }) => version === undefined);
  const isNamed = own.some(({ version }) => version === wanted);
  if (plain && wanted !== undefined && !isNamed) plain.version = await askVersion(plain.file, env, workspace);

  const title = TITLES[program];
  const chosen = pick(own, wanted);
  if (chosen) {
    const { file, version = 'of unknown version' } = chosen;
    if (wanted === undefined || matches(version, wanted)) return { program, title, file, warnings: [] };
    const message = `${title} ${wanted} is not installed on this agent, so ${title} ${version} ran instead.`;
    const hint = `Put it on the agent's PATH as ${program}-${wanted}.`;
    return { program, title, file, warnings: [{ code: 'version_not_installed', message, hint }] };
  }

  const fallback = program === 'terraform' ? pick(installed.tofu, undefined) : undefined;
  if (fallback) {
    const message = 'Terraform is not installed on this agent, so OpenTofu ran instead.';
    return {
      program: 'tofu',
      title: TITLES.tofu,
      file: fallback.file,
      warnings: [{ code: 'opentofu_fallback', message }],
    };
  }
  throw new Refusal('invalid', {
    code: 'tool_not_found',
    message: `${title} is not installed on this agent.`,
    hint: `Put ${program === 'terraform' ? 'terraform or tofu' : 'tofu'} on the agent's PATH.`,
  });
}

/** Failing a match, the oldest that is newer, because a module that works with one release works with later ones. */
function pick(installed: Installed[], wanted: string | undefined): Installed | undefined {
  const compare = (a = '', b = ''): number => a.localeCompare(b, 'en', { numeric: true });
  const sorted = installed.toSorted((a, b) => compare(a.version, b.version));
  if (wanted === undefined) return sorted.find(({ version }) => version === undefined) ?? sorted.at(-1);
  return (
    sorted.findLast(({ version }) => matches(version ?? '', wanted)) ??
    sorted.find(({ version }) => compare(version, wanted) > 0) ??
    sorted.at(-1)
  );
}

function matches(version: string, wanted: string): boolean {
  return `${version}.`.startsWith(`${wanted}.`);
}

async function askVersion(file: string, env: EnvChanges, workspace: Workspace): Promise<string | undefined> {
  const stdout = join(workspace.scratch, 'version');
  await workspace.run({ file, args: ['version'], env, stdout });
  return /^(?:Terraform|OpenTofu) v(\S+)/m.exec((await readText(stdout)) ?? '')?.[1];
}

function toolFor(program: Program): Tool {
  // Without that variable, Terraform asks its maker for the newest release.
  return {
    program,
    versioned: true,
    askVersion: (file, ask) => ask(file, ['version'], { CHECKPOINT_DISABLE: '1' }),
  };
}
