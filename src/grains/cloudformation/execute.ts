import { posix } from 'node:path';
import { problemOf, Refusal } from '../../problem.ts';
import { awsTags } from '../sdk/aws-tags.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import type { CloudFormationJob, StackJob } from './job.ts';
import { type Deployment, nameStack, recordOf, saveRecord, without } from './record.ts';
import { checkRegion } from './region.ts';
import { runTool } from './run-tool.ts';
import { packageTemplate } from './template.ts';
import type { Definition, Reply, Request } from './tool/messages.ts';

type Ask = (request: Request) => Promise<Reply>;

export async function execute({ env, stack: job }: CloudFormationJob, run: Run): Promise<Outcome> {
  const ask: Ask = (request) => runTool(run, env, request);
  if (!job) return destroy(run, ask);

  const { tags, warnings } = awsTags(job.isTagged ? run.tags : new Map());
  let stack: Deployment;
  let definition: Definition;
  try {
    const variables = { ...run.env, ...env };
    const region = job.region ?? variables.AWS_REGION ?? variables.AWS_DEFAULT_REGION ?? '';
    stack = await locate(checkRegion(region, "The grain's credential"), job, run, ask);
    definition = { ...(await readTemplate(job, stack, run)), parameters: job.parameters, tags };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { error: problemOf(error), changedNothing: true, outputs: {}, warnings: [] };
  }
  const { outcome } = run.dryRun
    ? await ask({ action: run.dryRun, stack, definition })
    : await deploy(stack, definition, run, ask);
  return { ...outcome, warnings: [...warnings, ...outcome.warnings] };
}

/** A stack keeps its name. It changes its region only if nothing would be lost. */
async function locate(region: string, job: StackJob, run: Run, ask: Ask): Promise<Deployment> {
  const record = recordOf(run);
  if (record?.region === region) return record;
  if (record) {
    const { outcome } = await ask({ action: 'leave_region', stack: record, isDryRun: Boolean(run.dryRun) });
    if (outcome.error && record.id !== undefined) throw new Refusal('conflict', outcome.error);
  }
  return { region, name: nameStack(job.namePrefix, run), uploads: record?.uploads ?? [] };
}

async function readTemplate(
  { template, storage, parameters }: StackJob,
  { name, region }: Deployment,
  run: Run,
): Promise<Pick<Definition, 'template' | 'uploads'>> {
  if ('url' in template) return { template: { TemplateURL: template.url }, uploads: [] };
  const { secretNames, ...packaged } = await packageTemplate(
    await run.checkout(template.source),
    storage && {
      ...storage,
      region: storage.region ?? region,
      keyPrefix: posix.join(storage.keyPrefix, name),
    },
  );
  const secrets = parameters.filter(([key]) => secretNames.includes(key)).map(([, value]) => value);
  if (secrets.length > 0) await run.addSecrets(secrets);
  return packaged;
}

/** A change set gives the stack its id and no resources. The id is saved before it is executed, as the proof of ownership. */
async function deploy(before: Deployment, definition: Definition, run: Run, ask: Ask): Promise<Reply> {
  const outdated = without(before.uploads, definition.uploads);
  const stack = { ...before, uploads: [...outdated, ...definition.uploads] };
  await saveRecord(run, stack);
  const planned = await ask({ action: 'plan', stack: before, definition });
  const { changeSet } = planned;
  if (!changeSet) return planned;

  const created = { ...stack, id: changeSet.stackId };
  await saveRecord(run, created);
  const { outcome } = await ask({ action: 'apply', stack: { ...created, uploads: outdated }, changeSet });
  const isClean = !outcome.error && outcome.warnings.length === 0;
  if (isClean && outdated.length > 0) await saveRecord(run, { ...created, uploads: definition.uploads });
  return { outcome: { ...outcome, warnings: [...planned.outcome.warnings, ...outcome.warnings] } };
}

async function destroy(run: Run, ask: Ask): Promise<Outcome> {
  const stack = recordOf(run);
  if (!stack) {
    run.say('No stack was created, so there is nothing to delete.');
    return { outputs: {}, warnings: [] };
  }
  const { outcome } = await ask({ action: 'destroy', stack, isDryRun: Boolean(run.dryRun) });
  if (!outcome.error || stack.id !== undefined) return outcome;
  // What kept the deploy from reaching AWS, such as a wrong key, must not keep the environment from ending.
  const message = `No resource was created, and AWS could not be asked for an empty stack ${stack.name}. ${outcome.error.message}`;
  return { outputs: {}, warnings: [{ code: 'stack_not_checked', message }] };
}
