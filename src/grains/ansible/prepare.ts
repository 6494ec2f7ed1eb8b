import { isSupplied, jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import { prepareScript } from '../sdk/script-spec.ts';
import { prepareWords, refuseDryRun } from './command-arguments.ts';
import { checkInventory } from './inventory.ts';
import { hasJinja } from './jinja.ts';
import type { AnsibleJob, Step } from './job.ts';
import { listOptions } from './options.ts';
import { type AnsibleSpec, scriptsOf, stepsOf, type StepSpec } from './spec.ts';
import { checkVariableName, unsafeValue } from './supplied.ts';
import { createVariableWriter } from './variables.ts';

export function prepare(spec: AnsibleSpec, phase: Phase, render: Renderer): Prepared<AnsibleJob> | undefined {
  const prepared = stepsOf(spec, phase).map((step) => prepareStep(step, render, 'grainyard_text'));
  if (prepared.length === 0) return undefined;
  const steps = prepared.map(({ step }) => step);
  const mustAct = phase === 'destroy' || stepsOf(spec, 'destroy').length > 0;
  for (const { words } of steps) refuseDryRun(words, mustAct);
  const inputs = new Map(prepared.flatMap(({ inputs }) => inputs).map((entry) => [entry.name, entry]));
  return {
    job: phase === 'deploy' ? { steps } : withDeploy(steps, spec, render),
    inputs: [...inputs.values()],
  };
}

function withDeploy(teardown: Step[], spec: AnsibleSpec, render: Renderer): AnsibleJob {
  const steps = teardown.map((step, index): Step => {
    const namesInventory =
      step.inventory !== undefined ||
      listOptions(step.words.map((word) => word.join('~'))).some(({ option }) => option === '-i') ||
      spec['on-destroy']?.[index]?.['env-vars'].some(({ name }) => name === 'ANSIBLE_INVENTORY');
    return namesInventory ? step : { ...step, inherits: true };
  });
  const isNeeded = steps.some(({ inherits }) => inherits);
  return { steps, deploy: isNeeded ? prepareStep(spec, render, 'grainyard_deploy_text').step : null };
}

function prepareStep(
  spec: StepSpec,
  render: Renderer,
  prefix: string,
): { step: Step; inputs: RenderedEntry[] } {
  const writer = createVariableWriter(prefix);
  const inputs = render.inputs(spec.inputs);
  const extraVars = inputs.map(({ name, suppliedName, value }) => {
    if (suppliedName) checkVariableName(name, 'inputs');
    return [name, writer.write(value, `inputs.${name}`)] as const;
  });

  const groups = checkInventory(render.node(spec['inventory-file'] ?? {}));
  const inventory = groups.entries.length > 0 ? writer.writeMap(groups, 'inventory-file') : undefined;

  const envVars = render.entries(spec['env-vars']);
  envVars.forEach(checkSetting);

  const step: Step = {
    source: render.source(spec.source),
    inputs: Object.fromEntries(inputs.map(({ name, value }) => [name, jsonOf(value)])),
    extraVars: { ...Object.fromEntries(extraVars), ...writer.heldTexts() },
    ...(inventory && { inventory }),
    env: envVarsOf(envVars),
    words: prepareWords(render.words(spec['command-arguments'] ?? '')),
    scripts: scriptsOf(spec).map((script) => prepareScript(script, render)),
  };
  return { step, inputs };
}

/** Ansible evaluates some of its settings, and the environment has no way to mark a value as text. */
function checkSetting({ name, value }: RenderedEntry): void {
  if (name.startsWith('ANSIBLE_') && isSupplied(value) && hasJinja(JSON.stringify(jsonOf(value)))) {
    throw unsafeValue(
      `env-vars.${name}`,
      'a supplied value holds Jinja',
      'Remove "{{", "{%" and "{#" from it.',
    );
  }
}
