import type { Problem } from '../../problem.ts';
import { openToInstalls } from '../installs/launcher.ts';
import { shareInstalls } from '../installs/share.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import { asGrainOutputs } from '../sdk/hook.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { runScript } from '../sdk/scripts.ts';
import { findSourceFile } from '../sdk/source-file.ts';
import { openSsh } from '../ssh/open.ts';
import { openHostGate } from './host-gate.ts';
import { inheritFrom, scriptsToRepeat } from './inherit.ts';
import { inputsFolder, warnOfMissingInputs, writeInputs } from './inputs-file.ts';
import type { AnsibleJob, Step } from './job.ts';
import { installRequirements } from './requirements/install.ts';
import { type PlaybookCall, runPlaybook } from './run-playbook.ts';
import { openTargets } from './targets.ts';
import { warmUp } from './warm/runner.ts';
import { runForEach } from './workflow/built-in.ts';
import { writeInventory } from './workflow/inventory.ts';

/** What the steps of a run share. */
type Shared = Pick<PlaybookCall, 'ssh' | 'warmth' | 'targets' | 'gate' | 'boundInventory'> &
  Pick<AnsibleJob, 'deploy'> & { overlay: string | undefined };

const QUEUED_BEFORE_UPGRADE: Problem = {
  code: 'queued_before_upgrade',
  message: "This teardown was queued without the deploy's hosts, so it is queued again.",
};

/** What kept a deploy from its first task must not keep its environment from ending. */
const NOTHING_DEPLOYED: Outcome = { outputs: {}, warnings: [] };

/** Runs the playbooks in order, up to the first that fails. */
export async function execute(
  { steps, deploy, hosts, resources: calls }: AnsibleJob,
  run: Run,
): Promise<Outcome> {
  if (run.phase === 'destroy' && deploy === undefined)
    return { error: QUEUED_BEFORE_UPGRADE, stale: true, outputs: {}, warnings: [] };
  if (run.phase === 'destroy' && run.dryRun && steps.some(({ scripts }) => scripts.length > 0))
    return {
      note: 'Its teardown has scripts, which have no dry run, so nothing was run.',
      outputs: {},
      warnings: [],
    };
  if (calls?.length === 0) return { changedNothing: true, outputs: { results: [] }, warnings: [] };
  // It is unpacked while the run is set up. A failure is told to the step, which asks again.
  if (steps[0]) run.checkout(steps[0].source).catch(() => undefined);
  const warmth = await warmUp(run);
  const targets = openTargets(run);
  const overlay = await run.overlay(inputsFolder);
  const ssh = await openSsh(run);
  let outcome: Outcome = { outputs: {}, warnings: [] };
  try {
    const boundInventory = hosts && (await writeInventory(hosts, ssh, run));
    const gate = await openHostGate(run, targets);
    const shared = { ssh, warmth, targets, gate, deploy, overlay, boundInventory };
    const runOne = (step: Step): Promise<Outcome> => runStep(step, shared, run);
    for (const step of steps) {
      const warnings = overlay ? [] : await warnOfMissingInputs(step, run);
      const next = await (calls ? runForEach(calls, step, runOne, run) : runOne(step));
      outcome = {
        ...next,
        ...(next.error && { error: hintAtInputs(next.error, warnings) }),
        outputs: { ...outcome.outputs, ...next.outputs },
        warnings: [...outcome.warnings, ...warnings, ...next.warnings],
        changes: next.changes && [...(outcome.changes ?? []), ...next.changes],
        note: next.note ?? outcome.note,
      };
      if (outcome.error) break;
    }
    const isWhole = !outcome.error && !outcome.isPartial;
    const { warnings, resources } = await targets.finish(isWhole);
    return { ...outcome, resources, warnings: [...outcome.warnings, ...warnings] };
  } finally {
    await ssh.close();
  }
}

async function runStep(step: Step, { deploy, overlay, ...shared }: Shared, run: Run): Promise<Outcome> {
  const { ssh, targets } = shared;
  const { root, path } = await run.checkout(step.source);
  const playbook = await findSourceFile({ root, path: step.playbook ?? path }, 'playbook');
  const hasNothingToDestroy = run.phase === 'destroy' && targets.isUnused;
  const installs = await shareInstalls({ ...ssh.env, ...step.env }, run);
  let env = await openToInstalls(installs.env, run);
  let outputs: Outcome['outputs'] = {};

  async function runScripts(of: Step, scripts: Step['scripts']): Promise<Outcome | undefined> {
    env = { ...env, GRAINYARD_INPUTS_FILE: await writeInputs(of, overlay, run) };
    for (const script of scripts) {
      const result = await runScript(script, env, run);
      outputs = { ...outputs, ...asGrainOutputs('pre-ansible-run', result.outputs) };
      if (result.failure) return { ...result.failure, outputs, warnings: [] };
      env = result.env;
    }
    return undefined;
  }

  let inheritance = step.inherits && deploy ? await inheritFrom(deploy, targets.deployed, run) : undefined;
  const repeated = inheritance && (await scriptsToRepeat(inheritance, step, run));
  const earlyFailure = deploy && repeated?.length ? await runScripts(deploy, repeated) : undefined;
  if (earlyFailure) return hasNothingToDestroy ? NOTHING_DEPLOYED : earlyFailure;
  const { ANSIBLE_INVENTORY: inventory }: EnvChanges = env;
  const failure = await runScripts(step, step.scripts);
  if (failure) return failure;
  if (env.ANSIBLE_INVENTORY !== inventory) inheritance = undefined;

  const required = await installRequirements({ playbook, env, ssh }, run);
  const installed = {
    roles: [...required.roles, installs.roles],
    collections: [...required.collections, installs.collections],
  };
  const outcome = await runPlaybook(
    { ...shared, step, playbook, env: required.env, installed, inheritance },
    run,
  );
  const didNotStart = ['no_hosts_matched', 'invalid_inventory', 'playbook_error'].includes(
    outcome.error?.code ?? '',
  );
  return inheritance && hasNothingToDestroy && didNotStart
    ? NOTHING_DEPLOYED
    : { ...outcome, outputs: { ...outcome.outputs, ...outputs } };
}

/** A script that failed and counts on the missing file most likely failed for that. */
function hintAtInputs(error: Problem, warnings: Problem[]): Problem {
  const cause = warnings.find(({ path }) => path === error.path || error.message.includes(inputsFolder));
  return cause ? { ...error, hint: cause.hint } : error;
}
