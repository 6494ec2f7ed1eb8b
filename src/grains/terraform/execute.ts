import { type Problem, problemOf, Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import type { Checkout } from '../sdk/workspace.ts';
import { checkCliArguments } from './cli-args.ts';
import { configure, type Configured, requireOwnState } from './configure.ts';
import { dryRun } from './dry-run.ts';
import { removeCommittedState } from './folder.ts';
import { listResources } from './resources.ts';
import { init } from './init.ts';
import type { TerraformJob } from './job.ts';
import { outputsInState, readOutputs } from './outputs.ts';
import { restorePlanFiles, watchPlanFiles } from './plan-files.ts';
import { variablesForPlan } from './planned-variables.ts';
import { checkPlan, describeManual } from './policies.ts';
import { type Deployment, openRecord, type Recorder } from './record.ts';
import { addressesIn, attachToBackend, noteBackend, pullState } from './remote-state.ts';
import { isStale, restorePlan, savePlan } from './saved-plan.ts';
import { type Session, StepFailure } from './session.ts';
import { isWholeState, keepingState, KEPT_ELSEWHERE } from './state.ts';

const UNATTENDED = { CHECKPOINT_DISABLE: '1', TF_IN_AUTOMATION: '1', TF_INPUT: '0' };

const STATE_LOST: Problem = {
  code: 'state_lost',
  message:
    'All that the stored state lists is destroyed. An earlier run could not save its state, so more may exist.',
  hint: "Look in that run's log for what it created, remove that by hand, and force-end the environment.",
};

type Result = Omit<Outcome, 'warnings'>;

interface Work extends Configured {
  job: TerraformJob;
  session: Session;
  record: Recorder;
  /** Of the checkout. */
  root: string;
}

/** Finds the module and the program. `earlier` is the record of the grain's deploys. */
export type OpenSession<Job> = (
  job: Job,
  run: Run,
  place: { checkout: Checkout; env: EnvChanges; earlier: Deployment },
) => Promise<Session>;

export async function execute<Job extends TerraformJob>(
  job: Job,
  run: Run,
  open: OpenSession<Job>,
): Promise<Outcome> {
  const stored = await run.loadState();
  const record = openRecord(run);
  if (run.phase === 'destroy' && stored === undefined) {
    run.say('Nothing was applied, so there is nothing to destroy.');
    return { outputs: {}, warnings: [], ...(record.current.isStateLost && { error: STATE_LOST }) };
  }
  const env = { ...UNATTENDED, ...job.env };
  const checkout = await run.checkout(job.source);
  const session = await open(job, run, { checkout, env, earlier: record.current });
  await removeCommittedState(session.folder);

  try {
    await session.scripts(job.hooks.preInit);
    const assembled = await session.assemble();
    if (run.phase !== 'destroy') checkCliArguments(session.variables);
    const configured = await configure(job, stored, record.current, session);
    const planFiles = run.approvedPlan === undefined ? [] : await restorePlan(run.approvedPlan, session);
    const installed = await init(record.current, configured.variables, session);
    if (!configured.isLocal) await attachToBackend(job, stored, record, session);
    else if (run.phase !== 'destroy') await requireOwnState(session);
    const wentLocal = configured.isLocal && { backend: undefined, adopted: undefined };
    if (run.phase === 'deploy')
      await record.save({ ...assembled, ...installed, ...wentLocal, binary: session.binary.choice });
    await restorePlanFiles(planFiles, checkout.root);

    const work = { ...configured, job, session, record, root: checkout.root };
    const result = await keepingState(run, stored, session.dump.text, () => carryOut(work));
    return {
      ...result,
      exitCode: result.changedNothing && result.error ? undefined : 0,
      changes: result.changes ?? session.completed.changes(),
      warnings: [...session.binary.warnings, ...configured.module.unreadable.map(notRead)],
    };
  } catch (error) {
    const isWrongState = error instanceof Refusal && error.reason === 'conflict';
    if (isWrongState) return { error: problemOf(error), changedNothing: true, outputs: {}, warnings: [] };
    if (!(error instanceof StepFailure)) throw error;
    return {
      outputs: {},
      ...(run.phase === 'deploy' && (await outputsInState(run.scratch))),
      ...(run.approvedPlan !== undefined && isStale(error) && { stale: true }),
      error: error.problem,
      exitCode: error.exitCode,
      changes: session.completed.changes(),
      warnings: session.binary.warnings,
    };
  } finally {
    const dump = session.dump.text();
    if (dump !== undefined && !isWholeState(dump)) await record.save({ isStateLost: true });
  }
}

async function carryOut(work: Work): Promise<Result> {
  const { job, session, variables } = work;
  const options = [...variables, ...job.targets.map(asTarget)];
  const { run } = session;
  if (run.phase === 'destroy') return destroy(work, options);
  if (run.dryRun) return preview(session, options);
  if (run.approvedPlan !== undefined) return applyApproved(work);
  if (run.phase === 'plan' || run.checkPolicies) return planAndCheck(work, options);
  // When nothing looks at the plan, `apply` makes its own, which saves a start of every provider.
  if (job.hooks.postPlan.length === 0) return apply(work, options);
  await plan(job, options, session);
  return apply(work, 'plan file');
}

/** The plan of a drift check is never applied, so no policy sees it. */
async function preview(session: Session, options: string[]): Promise<Result> {
  const found = await dryRun(session, 'plan', options);
  if (session.run.dryRun !== 'preview') return found;
  const { refusal, manual } = await checkPlan(session);
  for (const answer of manual) session.run.say(describeManual(answer));
  if (!refusal) return found;
  const error = { ...refusal, message: `The update would be refused. ${refusal.message}` };
  return { ...found, error, isRefused: true };
}

/** Nobody is asked to approve a plan that the policies refuse. */
async function planAndCheck(work: Work, options: string[]): Promise<Result> {
  const { job, session, root } = work;
  const readPlanFiles = await watchPlanFiles(root);
  await plan(job, options, session);
  const { refusal, manual } = await checkPlan(session);
  if (refusal) return applyNothing(work, { error: refusal, isRefused: true });
  if (session.run.phase === 'deploy' && manual.length === 0) return apply(work, 'plan file');
  for (const answer of manual) session.run.say(describeManual(answer));
  return applyNothing(work, { plan: { ...(await savePlan(session, await readPlanFiles())), manual } });
}

/** The plan is checked again, because the policies may have changed while it waited. */
async function applyApproved(work: Work): Promise<Result> {
  const { refusal, manual } = await checkPlan(work.session);
  if (refusal) return applyNothing(work, { error: refusal, isRefused: true });
  if (manual.length === 0) return apply(work, 'plan file');
  const message = manual.map(describeManual).join('\n');
  const hint = 'It did not ask when the plan was made, so the grain plans again.';
  return applyNothing(work, { error: { code: 'approval_needed', message, hint }, stale: true });
}

async function applyNothing({ session, record }: Work, result: Omit<Result, 'outputs'>): Promise<Result> {
  if (session.run.phase === 'deploy') await record.takeBack();
  return { ...result, changedNothing: true, outputs: {} };
}

async function destroy(work: Work, options: string[]): Promise<Result> {
  const { job, session, record } = work;
  if (!session.run.dryRun) await session.scripts(job.hooks.preDestroy);
  const all = [...options, ...(await listCreated(work)).map(asTarget)];
  if (session.run.dryRun) return dryRun(session, 'plan destroy', all);
  await session.change('destroy', ['-auto-approve', ...all]);
  return { outputs: {}, ...(record.current.isStateLost && { error: STATE_LOST }) };
}

/** Applies the session's plan file, or plans with these options and applies in one command. */
async function apply(work: Work, options: string[] | 'plan file'): Promise<Result> {
  const { job, session, record, module, isLocal } = work;
  const { run, planFile } = session;
  if (!isLocal) await run.saveState(KEPT_ELSEWHERE);
  try {
    if (options === 'plan file') {
      await session.change('apply plan', [...(await variablesForPlan(work, session)), planFile]);
    } else await session.change('apply', ['-auto-approve', ...options]);
  } finally {
    // Without this note, later runs go by the backend's address.
    if (!isLocal) await noteBackend(job, record, session).catch(() => undefined);
  }
  // Terraform leaves a null output out of the state.
  const nulls = Object.fromEntries(module.outputs.map(({ name }) => [name, null]));
  const { outputs, sensitiveOutputs } = await readOutputs(session);
  return {
    outputs: { ...(job.targets.length === 0 && nulls), ...outputs },
    sensitiveOutputs,
    resources: await listResources(session),
  };
}

async function plan({ hooks }: TerraformJob, options: string[], session: Session): Promise<void> {
  await session.change('plan', [`-out=${session.planFile}`, ...options]);
  if (hooks.postPlan.length === 0) return;
  await session.command('show', ['-json', session.planFile], { stdout: session.planJsonFile });
  await session.scripts(hooks.postPlan);
}

/** An apply creates what its targets need, and a destroy of the same targets would leave that behind. */
async function listCreated({ job, session, record, isLocal }: Work): Promise<string[]> {
  const adopted = isLocal || job.backend ? (record.current.adopted ?? []) : record.current.adopted;
  if (job.targets.length === 0 || job.isStateShared || !adopted) return [];
  const spared = new Set(adopted);
  return addressesIn(await pullState(session)).filter((address) => !spared.has(address));
}

function asTarget(address: string): string {
  return `-target=${address}`;
}

/** For syntax that is newer than our parser. When Terraform cannot read a file either, its own diagnostic says why. */
function notRead(name: string): Problem {
  const message = `Grainyard could not parse ${name}, so it did not see a backend or variable types in it.`;
  return { code: 'module_file_not_read', message, hint: 'Move those blocks to a file of their own.' };
}
