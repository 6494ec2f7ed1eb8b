import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { JsonObject } from '../../../json.ts';
import type { Problem } from '../../../problem.ts';
import type { Outcome } from '../../sdk/kind.ts';
import type { Run } from '../../sdk/run.ts';
import { findSourceFile } from '../../sdk/source-file.ts';
import type { ResourceCall, Step } from '../job.ts';
import { readOutputs } from '../outputs.ts';
import { listOf } from '../targets.ts';

const LOCALHOST = { all: { hosts: { localhost: { ansible_connection: 'local' } } } };
const MOST_NAMED = 5;

/** Runs a `built-in` grain's playbook once for each resource, whether or not it fails for the others. */
export async function runForEach(
  resources: ResourceCall[],
  step: Step,
  runStep: (step: Step) => Promise<Outcome>,
  run: Run,
): Promise<Outcome> {
  const { folder } = await findSourceFile(await run.checkout(step.source), 'playbook');
  const resultFile = join(folder, 'qtorque_outputs.json');
  const results: JsonObject[] = [];
  const failures: { label: string; error: Problem; exitCode?: number }[] = [];
  let outputs: JsonObject = {};

  for (const { grain, name, variables } of resources) {
    const label = `${grain}/${name}`;
    run.say(`Resource ${label}`);
    await rm(resultFile, { force: true, recursive: true });
    const outcome = await runStep({
      ...step,
      inventory: LOCALHOST,
      extraVars: { ...variables, ...step.extraVars },
    });
    if (outcome.isRefused) return { ...outcome, outputs: { results } };
    const written = await readOutputs([resultFile]);
    const error = outcome.error ?? written.error;
    if (error) failures.push({ label, error, exitCode: outcome.exitCode });
    outputs = { ...outcome.outputs, ...written.outputs };
    results.push({
      grain_path: grain,
      resource_id: name,
      status: error ? 'failed' : 'succeeded',
      result: outputs,
    });
  }

  const whole = { outputs: { ...(results.length === 1 && outputs), results }, exitCode: 0, warnings: [] };
  const [first] = failures;
  if (!first) return whole;
  const count = `${String(failures.length)} of ${String(resources.length)}`;
  const named = listOf(
    failures.map(({ label }) => label),
    MOST_NAMED,
  );
  return {
    ...whole,
    exitCode: first.exitCode,
    error: {
      ...first.error,
      message: `The playbook failed for ${count} resources: ${named}. For ${first.label}: ${first.error.message}`,
    },
    warnings: failures
      .slice(1)
      .map(({ label, error }) => ({ ...error, message: `For ${label}: ${error.message}` })),
  };
}
