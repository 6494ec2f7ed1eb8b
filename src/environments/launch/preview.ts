import { setImmediate } from 'node:timers/promises';
import { createMasker, MASK } from '../../access/masking.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { OutputDefinition } from '../../blueprint/model.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { sizeOf } from '../../blueprint/size.ts';
import { asText } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { enclosingEntry, shownPath } from '../graph.ts';
import { type Known, scopeFor, secretsIn } from '../known.ts';
import { renderOutput } from '../lifecycle/nesting.ts';
import type { Shown } from '../sealed.ts';
import { type GrainView, viewSources } from '../views/grains.ts';
import type { Plan } from './plan.ts';

export interface Preview {
  inputs: Shown['inputs'];
  order: string[][];
  grains: (Pick<GrainView, 'path' | 'kind' | 'dependsOn' | 'inputs' | 'sources'> & {
    wanted?: boolean;
    agent?: string;
    approvals: string[];
  })[];
  outputs: Shown['inputs'];
}

/** What a planned launch would do, with sensitive values masked. */
export async function previewOf({ blueprint, known, rehearsed, pins }: Plan): Promise<Preview> {
  const byKey = new Map(pins.map((pin) => [pin.key, pin]));
  const order: string[][] = [];
  for (const { member, depth, wanted } of rehearsed) {
    if (member.role.type === 'grain' && wanted !== false) (order[depth] ??= []).push(member.path);
  }

  return {
    inputs: Object.entries(known.inputs).map(([name, value]) => show(name, value)),
    order: Object.values(order),
    grains: rehearsed
      .filter(({ member }) => member.role.type !== 'exit')
      .map(({ member: { path, dependsOn, role }, wanted, agent, approvals, review, shown }) => ({
        path: shownPath(path),
        kind: role.definition.kind,
        dependsOn: dependsOn.filter((other) => other !== enclosingEntry(path)),
        wanted,
        agent,
        approvals: [...approvals.map(({ name }) => name), ...(review ? ['plan'] : [])],
        inputs: shown?.inputs ?? [],
        sources: shown ? viewSources(shown, byKey) : [],
      })),
    outputs: await previewOutputs(blueprint.outputs, known),
  };
}

/** One that cannot be rendered yet is left out. */
async function previewOutputs(definitions: OutputDefinition[], known: Known): Promise<Shown['inputs']> {
  const masker = createMasker(secretsIn(known));
  const outputs: Shown['inputs'] = [];
  let characters = 0;
  for (const output of definitions) {
    await setImmediate();
    try {
      const render = createRenderer(scopeFor(known, { entry: '', reads: output.reads }), {}, known.work);
      const value = renderOutput(output, render, masker);
      if ((characters += sizeOf(value)) > LIMITS.renderedCharacters) break;
      outputs.push(show(output.name, value));
    } catch (error) {
      if (!(error instanceof Refusal) || known.work.isSpent) throw error;
    }
  }
  return outputs;
}

function show(name: string, { data, sensitive }: Value): Shown['inputs'][number] {
  return { name, value: sensitive ? MASK : asText(data), sensitive };
}
