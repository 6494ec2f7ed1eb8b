import type { Problem } from '../../problem.ts';
import type { Outcome } from '../kind.ts';
import type { Run } from '../run.ts';
import { chooseBinary } from './binary.ts';
import { configure, type Configured } from './configure.ts';
import { findModuleFolder, removeCommittedState } from './folder.ts';
import type { TerraformJob } from './job.ts';
import { outputsInState, readOutputs } from './outputs.ts';
import { collectPlanFiles, restorePlanFiles } from './plan-files.ts';
import { withProviderCache } from './provider-cache.ts';
import { isStale, restorePlan, savePlan } from './saved-plan.ts';
import { Session, StepFailure } from './session.ts';
import { KEPT_ELSEWHERE, keepingState } from './state.ts';

const UNATTENDED = { CHECKPOINT_DISABLE: '1', TF_IN_AUTOMATION: '1', TF_INPUT: '0' };

type Result = Omit<Outcome, 'warnings'>;

export async function execute(job: TerraformJob, run: Run): Promise<Outcome> {
  const stored = await run.loadState();
  if (run.phase === 'destroy' && stored === undefined) {
    run.say('Nothing was applied, so there is nothing to destroy.');
    return { outputs: {}, warnings: [] };
  }
  const env = { ...UNATTENDED, ...job.env };
  const checkout = await run.checkout(job.source);
  const folder = await findModuleFolder(checkout);
  const binary = await chooseBinary(job, env, run);
  const session = new Session(run, binary, folder, env);
  await removeCommittedState(folder);

  try {
    await session.scripts(job.hooks.preInit);
    const configured = await configure(job, stored, session);
    const planFiles = run.approvedPlan === undefined ? [] : await restorePlan(run.approvedPlan, session);
    const result = await keepingState(run, stored, async () => {
      await withProviderCache(session, run, (cache) =>
        session.command('init', configured.variables, { env: cache }),
      );
      await restorePlanFiles(planFiles, checkout.root);
      return carryOut(job, configured, session, checkout.root);
    });
    return {
      ...result,
      exitCode: 0,
      warnings: [...binary.warnings, ...configured.module.unreadable.map(notRead)],
    };
  } catch (error) {
    if (!(error instanceof StepFailure)) throw error;
    return {
      outputs: {},
      ...(run.phase === 'deploy' && (await outputsInState(run.scratch))),
      ...(run.approvedPlan !== undefined && isStale(error) && { stale: true }),
      error: error.problem,
      exitCode: error.exitCode,
      warnings: binary.warnings,
    };
  }
}

async function carryOut(
  job: TerraformJob,
  configured: Configured,
  session: Session,
  root: string,
): Promise<Result> {
  const { run, planFile } = session;
  const { variables, module } = configured;
  const options = [...variables, ...job.targets.map((target) => `-target=${target}`)];

  if (run.phase === 'destroy') {
    await session.scripts(job.hooks.preDestroy);
    await session.command('destroy', ['-auto-approve', ...options]);
    return { outputs: {} };
  }
  if (run.phase === 'plan') {
    const files = await collectPlanFiles(root, () => plan(job, options, session));
    return { outputs: {}, plan: await savePlan(session, files) };
  }

  // When nothing looks at the plan, `apply` makes its own, which saves a start of every provider.
  const mustPlan = run.approvedPlan === undefined && job.hooks.postPlan.length > 0;
  if (mustPlan) await plan(job, options, session);
  const planned = [...(module.variables.some(({ ephemeral }) => ephemeral) ? variables : []), planFile];
  if (!configured.isLocal) await run.saveState(KEPT_ELSEWHERE);
  await session.command(
    'apply',
    mustPlan || run.approvedPlan !== undefined ? planned : ['-auto-approve', ...options],
  );
  return readOutputs(session);
}

async function plan({ hooks }: TerraformJob, options: string[], session: Session): Promise<void> {
  await session.command('plan', [`-out=${session.planFile}`, ...options]);
  if (hooks.postPlan.length === 0) return;
  await session.command('show', ['-json', session.planFile], { stdout: session.planJsonFile });
  await session.scripts(hooks.postPlan);
}

/** For syntax that is newer than our parser. When Terraform cannot read a file either, its own diagnostic says why. */
function notRead(name: string): Problem {
  const message = `Grainyard could not parse ${name}, so it did not see a backend or variable types in it.`;
  return { code: 'module_file_not_read', message, hint: 'Move those blocks to a file of their own.' };
}
