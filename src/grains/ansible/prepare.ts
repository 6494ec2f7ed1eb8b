import { jsonOf, type RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { envVarsOf } from '../env-vars.ts';
import type { Phase, Prepared } from '../kind.ts';
import { prepareScript } from '../script-spec.ts';
import { prepareWords } from './command-arguments.ts';
import { checkInventory } from './inventory.ts';
import { hasJinja } from './jinja.ts';
import type { AnsibleJob, Step } from './job.ts';
import { scriptsOf, stepsOf, type AnsibleSpec, type StepSpec } from './spec.ts';
import { checkVariableName, isSupplied, unsafeValue } from './supplied.ts';
import { createVariableWriter } from './variables.ts';

export function prepare(spec: AnsibleSpec, phase: Phase, render: Renderer): Prepared<AnsibleJob> | undefined {
  const prepared = stepsOf(spec, phase).map((step) => prepareStep(step, render));
  if (prepared.length === 0) return undefined;
  const inputs = new Map(prepared.flatMap(({ inputs }) => inputs).map((entry) => [entry.name, entry]));
  return { job: { steps: prepared.map(({ step }) => step) }, inputs: [...inputs.values()] };
}

function prepareStep(spec: StepSpec, render: Renderer): { step: Step; inputs: RenderedEntry[] } {
  const writer = createVariableWriter();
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
