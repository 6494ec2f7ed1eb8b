import { isSupplied, jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import type { ActionCall, Phase, Prepared } from '../sdk/kind.ts';
import { prepareScript } from '../sdk/script-spec.ts';
import { prepareWords, refuseDryRun } from './command-arguments.ts';
import { checkInventory } from './inventory.ts';
import { hasJinja } from './jinja.ts';
import type { AnsibleJob, Step } from './job.ts';
import { listOptions } from './options.ts';
import { type AnsibleSpec, scriptsOf, stepsOf, stepsOfActions, type StepSpec } from './spec.ts';
import { checkVariableName, unsafeValue } from './supplied.ts';
import { createVariableWriter } from './variables.ts';
import { wantsOf } from './workflow/spec.ts';

export function prepare(spec: AnsibleSpec, phase: Phase, render: Renderer): Prepared<AnsibleJob> | undefined {
  const teardown = stepsOf(spec, 'destroy');
  if (phase === 'destroy') return teardown.length > 0 ? prepareLater(spec, teardown, [], render) : undefined;
  const { step, inputs } = prepareStep(spec, [], render, 'grainyard_text');
  refuseDryRun(step.words, teardown.length > 0);
  const wants = wantsOf(spec, render);
  return { job: { steps: [step], ...(wants && { wants }) }, inputs };
}

/** Unlike a teardown, an action has the grain's inputs. */
export function prepareAction(spec: AnsibleSpec, call: ActionCall, render: Renderer): Prepared<AnsibleJob> {
  const { name, playbook, parameters } = call;
  const bare = { source: spec.source, inputs: [], 'env-vars': [] };
  const steps = (name === undefined ? [bare] : stepsOfActions(spec, name)).map((step) => ({
    ...step,
    inputs: [...spec.inputs, ...step.inputs],
  }));
  const prepared = prepareLater(spec, steps, parameters, render);
  for (const step of prepared.job.steps) step.playbook = playbook;
  return prepared;
}

/** Playbooks that come after the deploy. They have its `env-vars`, and its hosts unless they name an inventory. */
function prepareLater(
  spec: AnsibleSpec,
  later: StepSpec[],
  parameters: RenderedEntry[],
  render: Renderer,
): Prepared<AnsibleJob> {
  const inputs = new Map<string, RenderedEntry>();
  const steps = later.map((own): Step => {
    const whole = { ...own, 'env-vars': [...spec['env-vars'], ...own['env-vars']] };
    const { step, inputs: given } = prepareStep(whole, parameters, render, 'grainyard_text');
    refuseDryRun(step.words, true);
    for (const entry of given) inputs.set(entry.name, entry);
    const namesInventory =
      step.inventory !== undefined ||
      listOptions(step.words.map((word) => word.join('~'))).some(({ option }) => option === '-i') ||
      own['env-vars'].some(({ name }) => name === 'ANSIBLE_INVENTORY');
    return namesInventory ? step : { ...step, inherits: true };
  });
  const isNeeded = steps.some(({ inherits }) => inherits);
  const deploy = isNeeded ? prepareStep(spec, [], render, 'grainyard_deploy_text').step : null;
  return { job: { steps, deploy }, inputs: [...inputs.values()] };
}

function prepareStep(
  spec: StepSpec,
  parameters: RenderedEntry[],
  render: Renderer,
  prefix: string,
): { step: Step; inputs: RenderedEntry[] } {
  const writer = createVariableWriter(prefix);
  const inputs = [...render.inputs(spec.inputs), ...parameters];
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
