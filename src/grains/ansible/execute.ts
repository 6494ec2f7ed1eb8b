import type { Problem } from '../../problem.ts';
import { shareInstalls } from '../installs/share.ts';
import type { Outcome } from '../kind.ts';
import type { Run } from '../run.ts';
import { runScript } from '../scripts.ts';
import { findSourceFile } from '../source-file.ts';
import { inputsFolder, warnOfMissingInputs, writeInputs } from './inputs-file.ts';
import type { AnsibleJob, Step } from './job.ts';
import { openToInstalls } from '../installs/launcher.ts';
import { installRequirements } from './requirements/install.ts';
import { runPlaybook } from './run-playbook.ts';
import { openSsh, type Ssh } from './ssh.ts';
import { warmUp, type Warmth } from './warm/runner.ts';

/** Runs the playbooks in order, up to the first that fails. */
export async function execute({ steps }: AnsibleJob, run: Run): Promise<Outcome> {
  const warmth = await warmUp(run);
  const overlay = await run.overlay(inputsFolder);
  const ssh = await openSsh(run);
  let outcome: Outcome = { outputs: {}, warnings: [] };
  try {
    for (const step of steps) {
      const inputsFile = await writeInputs(step, overlay, run);
      const warnings = overlay ? [] : await warnOfMissingInputs(step, run);
      const next = await runStep(step, inputsFile, run, ssh, warmth);
      outcome = {
        ...next,
        ...(next.error && { error: hintAtInputs(next.error, warnings) }),
        outputs: { ...outcome.outputs, ...next.outputs },
        warnings: [...outcome.warnings, ...warnings, ...next.warnings],
      };
      if (outcome.error) break;
    }
    return outcome;
  } finally {
    await ssh.close();
  }
}

async function runStep(step: Step, inputsFile: string, run: Run, ssh: Ssh, warmth: Warmth): Promise<Outcome> {
  const playbook = await findSourceFile(await run.checkout(step.source), 'playbook');
  const shared = await shareInstalls({ ...ssh.env, ...step.env, GRAINYARD_INPUTS_FILE: inputsFile }, run);

  let env = await openToInstalls(shared.env, run);
  for (const script of step.scripts) {
    const result = await runScript(script, env, run);
    if (result.failure) return { ...result.failure, outputs: {}, warnings: [] };
    env = result.env;
  }

  const required = await installRequirements({ playbook, env, ssh }, run);
  const installed = {
    roles: [...required.roles, shared.roles],
    collections: [...required.collections, shared.collections],
  };
  return runPlaybook({ step, playbook, env: required.env, installed, ssh, warmth }, run);
}

/** A script that failed and counts on the missing file most likely failed for that. */
function hintAtInputs(error: Problem, warnings: Problem[]): Problem {
  const cause = warnings.find(({ path }) => path === error.path || error.message.includes(inputsFolder));
  return cause ? { ...error, hint: cause.hint } : error;
}
