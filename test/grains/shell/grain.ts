import { readBlueprint } from '../../../src/blueprint/read.ts';
import { createRenderer } from '../../../src/blueprint/renderer.ts';
import type { Scope } from '../../../src/blueprint/scope.ts';
import { kinds } from '../../../src/grains/kinds.ts';
import type { Phase } from '../../../src/grains/sdk/kind.ts';
import { execute } from '../../../src/grains/shell/execute.ts';
import { shell } from '../../../src/grains/shell/index.ts';
import type { ShellJob } from '../../../src/grains/shell/job.ts';
import type { ShellSpec } from '../../../src/grains/shell/spec.ts';
import { createWorkspace, scopeOf, supplied } from '../../support/grain.ts';

/** In a spec, `§` is short for the input `v`. */
export function readShell(spec: object) {
  const grains = { it: { kind: 'shell', spec } };
  const text = JSON.stringify({ spec_version: 2, inputs: { v: {} }, grains }, null, 1);
  return readBlueprint(text.replaceAll('§', '{{ .inputs.v }}'), kinds);
}

export function deploying(...commands: unknown[]) {
  return { activities: { deploy: { commands } } };
}

export function prepareShell(
  spec: object,
  v: unknown = '',
  phase: Phase = 'deploy',
  scope: Partial<Scope> = {},
) {
  const { blueprint, errors } = readShell(spec);
  if (!blueprint) throw new Error(`The test's blueprint has errors: ${JSON.stringify(errors)}`);
  const render = createRenderer(scopeOf({ inputs: supplied({ v }), ...scope }));
  return shell.prepare(blueprint.grains[0]?.spec as unknown as ShellSpec, phase, render);
}

export async function runShell(
  prepared: ReturnType<typeof prepareShell>,
  place: Parameters<typeof createWorkspace>[0] = {},
) {
  const { workspace, log } = await createWorkspace(place);
  const job = JSON.parse(JSON.stringify(prepared?.job)) as ShellJob;
  return {
    outcome: await execute(job, { ...workspace, credentials: [] }).finally(workspace.close),
    log: log(),
  };
}
