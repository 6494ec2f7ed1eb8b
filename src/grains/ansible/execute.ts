import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Outcome } from '../kind.ts';
import type { Run } from '../run.ts';
import type { AnsibleJob, Step } from './job.ts';
import { findPlaybook } from './playbook.ts';
import { runPlaybook } from './run-playbook.ts';
import { openSsh, type Ssh } from './ssh.ts';

/** Runs the playbooks in order, up to the first that fails. */
export async function execute({ steps }: AnsibleJob, run: Run): Promise<Outcome> {
  const ssh = await openSsh(run);
  let outcome: Outcome = { outputs: {}, warnings: [] };
  try {
    for (const step of steps) {
      const next = await runStep(step, run, ssh);
      outcome = {
        ...next,
        outputs: { ...outcome.outputs, ...next.outputs },
        warnings: [...outcome.warnings, ...next.warnings],
      };
      if (outcome.error) break;
    }
    return outcome;
  } finally {
    await ssh.close();
  }
}

async function runStep(step: Step, run: Run, ssh: Ssh): Promise<Outcome> {
  const { root, path } = await run.checkout(step.source);
  const playbook = await findPlaybook(root, path);
  const inputs = join(await mkdtemp(join(run.scratch, 'inputs-')), 'inputs.json');
  await writeFile(inputs, JSON.stringify(step.inputs), { mode: 0o600 });
  const env = { ...ssh.env, ...step.env, GRAINYARD_INPUTS_FILE: inputs };
  return runPlaybook({ step, playbook, env, installed: { roles: [], collections: [] }, ssh }, run);
}
