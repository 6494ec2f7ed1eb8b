import { join, relative } from 'node:path';
import { Refusal } from '../../problem.ts';
import { backendBlock, writeBlock } from './backend.ts';
import { replaceFile } from './files.ts';
import { loadModule } from './folder.ts';
import type { TerraformJob } from './job.ts';
import { findWorkspace, readLocation, returnTo } from './location.ts';
import type { Module } from './module.ts';
import { providerFiles } from './providers.ts';
import type { Deployment } from './record.ts';
import type { Session } from './session.ts';
import { expectErroredState, KEPT_ELSEWHERE, restoreState } from './state.ts';
import { writeVariables } from './variables.ts';

const BACKEND_MISSING = {
  code: 'backend_missing',
  message: 'The grain was deployed with a backend of its own, and the module now has none.',
  hint: 'Update back to the earlier commit. A pre-tf-init script that writes the backend must do so in every run.',
};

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
  { backend: recorded }: Deployment,
  session: Session,
): Promise<Configured> {
  const { run, folder } = session;
  const module = await loadModule(folder, job.source.path, session.binary.program === 'tofu');
  const hasBackend = Boolean(job.backend) || module.storage !== 'local';
  const wasElsewhere = stored === KEPT_ELSEWHERE || (stored !== undefined && recorded !== undefined);
  // An update that changed where the state goes was refused, and teardown goes by where it is.
  const isLocal = run.phase === 'destroy' ? !wasElsewhere : !hasBackend;
  if (!hasBackend && wasElsewhere) {
    if (!recorded || run.phase !== 'destroy') throw new Refusal('conflict', BACKEND_MISSING);
    await returnTo(recorded, session);
  }
  if (isLocal && hasBackend) session.env = { ...session.env, TF_CLI_ARGS_init: null };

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
  session.hasOwnBackend ||= Boolean(backend);
  for (const [name, text] of Object.entries(files)) await replaceFile(join(folder, name), text);
  await expectErroredState(folder, run.scratch);

  return { module, isLocal, variables: await writeVariables(job, module, session) };
}

/** After `init`: a `-backend-config` must not have moved the state to a file that no later run has. */
export async function requireOwnState(session: Session): Promise<void> {
  const { path } = (await readLocation(session)).config;
  if (typeof path === 'string' && path.startsWith(relative(session.folder, session.run.scratch))) return;
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: 'TF_CLI_ARGS_init moves the state to a file, which would not outlast the run.',
    hint: 'Remove its -backend-config. Grainyard keeps the state of a module that has no backend.',
    path: 'env-vars',
  });
}
