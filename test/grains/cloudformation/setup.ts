import { readBlueprint } from '../../../src/blueprint/read.ts';
import { createRenderer } from '../../../src/blueprint/renderer.ts';
import { executedKind, kinds } from '../../../src/grains/kinds.ts';
import type { Phase } from '../../../src/grains/sdk/kind.ts';
import { blueprint } from '../../support/client.ts';
import { scopeOf } from '../../support/grain.ts';
import { REGION } from '../../support/moto.ts';

export const kind = executedKind('cloudformation');

/** The inputs come from a Space Member. */
export function prepareGrain(spec: object, inputs: Record<string, unknown> = {}, phase: Phase = 'deploy') {
  const names = Object.keys(inputs);
  const it = { kind: 'cloudformation', spec: { source: { path: 'stack.yaml' }, region: REGION, ...spec } };
  const text = blueprint({ inputs: Object.fromEntries(names.map((name) => [name, {}])), grains: { it } });
  const { blueprint: read, errors } = readBlueprint(text, kinds);
  if (!read) throw new Error(`The test's blueprint has errors: ${JSON.stringify(errors)}`);
  const values = names.map((name) => [
    name,
    { data: inputs[name], supplied: true, sensitive: false, fromMember: true },
  ]);
  const own = read.grains[0]?.spec;
  const render = createRenderer(scopeOf({ inputs: Object.fromEntries(values) }));
  return { job: kind.prepare(own, phase, render)?.job, sources: kind.sources(own, phase) };
}
