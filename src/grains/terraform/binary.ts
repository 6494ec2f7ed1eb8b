import { readdir, stat } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';
import { Refusal, type Problem } from '../../problem.ts';
import { resolveEnv, type EnvChanges } from '../commands.ts';
import type { Workspace } from '../workspace.ts';
import { readText } from './files.ts';
import type { Program, TerraformJob } from './job.ts';

const TITLES = { terraform: 'Terraform', tofu: 'OpenTofu' };

export interface Binary {
  program: Program;
  title: string;
  file: string;
  warnings: Problem[];
}

interface Installed {
  file: string;
  /** From a name such as `terraform-1.5.7`, or else only once the program was asked. */
  version?: string;
}

/** Starts a program to ask its version only when the grain wants one that no file's name gives. */
export async function chooseBinary(
  { program, version: wanted }: TerraformJob,
  env: EnvChanges,
  workspace: Workspace,
): Promise<Binary> {
  const path = resolveEnv(workspace, env).PATH ?? '';
  const own = await findInstalled(program, path);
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

  const fallback = program === 'terraform' ? pick(await findInstalled('tofu', path), undefined) : undefined;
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

/** As in a shell, the first of each name counts. */
async function findInstalled(program: Program, path: string): Promise<Installed[]> {
  const pattern = new RegExp(`^${program}(?:[-_]v?(\\d+(?:\\.\\d+)+))?$`);
  const byName = new Map<string, Installed>();
  for (const folder of path.split(delimiter).filter((entry) => isAbsolute(entry))) {
    for (const name of await readdir(folder).catch(() => [])) {
      const match = pattern.exec(name);
      if (!match || byName.has(name)) continue;
      const file = join(folder, name);
      const stats = await stat(file).catch(() => undefined);
      if (stats?.isFile() && (stats.mode & 0o111) !== 0) byName.set(name, { file, version: match[1] });
    }
  }
  return [...byName.values()];
}

async function askVersion(file: string, env: EnvChanges, workspace: Workspace): Promise<string | undefined> {
  const stdout = join(workspace.scratch, 'version');
  await workspace.run({ file, args: ['version'], env, stdout });
  return /^(?:Terraform|OpenTofu) v(\S+)/m.exec((await readText(stdout)) ?? '')?.[1];
}
