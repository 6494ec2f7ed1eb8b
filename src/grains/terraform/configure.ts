import { join, resolve } from 'node:path';
import { Refusal } from '../../problem.ts';
import { resolveEnv } from '../commands.ts';
import { backendBlock, writeBlock } from './backend.ts';
import { readText, replaceFile } from './files.ts';
import { loadModule } from './folder.ts';
import type { TerraformJob } from './job.ts';
import type { Module } from './module.ts';
import { providerFiles } from './providers.ts';
import type { Session } from './session.ts';
import { expectErroredState, KEPT_ELSEWHERE, restoreState } from './state.ts';
import { writeVariables } from './variables.ts';

export interface Configured {
  module: Module;
  /** Whether Grainyard keeps the state. */
  isLocal: boolean;
  /** Options that name the variable files. */
  variables: string[];
}

/** Adds the grain's settings to the module. It comes after `pre-tf-init`, which may write a backend of its own. */
export async function configure(
  job: TerraformJob,
  stored: string | undefined,
  session: Session,
): Promise<Configured> {
  const { run, folder } = session;
  const module = await loadModule(folder, job.source.path, session.binary.program === 'tofu');
  const isLocal = !job.backend && !module.hasBackend;
  if (isLocal && stored === KEPT_ELSEWHERE) {
    throw new Refusal('invalid', {
      code: 'backend_missing',
      message: 'The grain was deployed with a backend of its own, and the module now has none.',
      hint: 'A pre-tf-init script that writes the backend must do so in every run.',
    });
  }

  const files = providerFiles(job.providers, module);
  const backend = isLocal
    ? {
        'backend "local"': await restoreState(stored, {
          folder,
          scratch: run.scratch,
          workspace: await findWorkspace(session),
        }),
      }
    : job.backend && backendBlock(job.backend, run);
  // Of several override files, the last by name wins.
  if (backend) files['zz_grainyard_backend_override.tf'] = writeBlock({ terraform: backend });
  for (const [name, text] of Object.entries(files)) await replaceFile(join(folder, name), text);
  await expectErroredState(folder, run.scratch);

  return { module, isLocal, variables: await writeVariables(job, module, run) };
}

/** Each of Terraform's workspaces has its own state file. */
async function findWorkspace({ run, env, folder }: Session): Promise<string> {
  const { TF_WORKSPACE: named, TF_DATA_DIR: data = '.terraform' } = resolveEnv(run, env);
  const selected = await readText(resolve(folder, data, 'environment'));
  return [named, selected?.trim()].find(Boolean) ?? 'default';
}
