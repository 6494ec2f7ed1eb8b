import { setImmediate } from 'node:timers/promises';
import { LIMITS, sizeOf } from '../../blueprint/limits.ts';
import type { OutputDefinition } from '../../blueprint/model.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { asText } from '../../json-text.ts';
import { createMasker, MASK } from '../../masking/masker.ts';
import { Refusal } from '../../problem.ts';
import { enclosingEntry, shownPath } from '../model/graph.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import { type ResolvedValues, scopeFor, secretsIn } from '../model/values.ts';
import { renderOutput } from '../planning/nesting.ts';
import type { LaunchPlan } from '../planning/plan-launch.ts';
import { type GrainView, viewSources } from './grains.ts';

export interface Preview {
  inputs: MaskedInputs['inputs'];
  order: string[][];
  grains: (Pick<GrainView, 'path' | 'kind' | 'dependsOn' | 'inputs' | 'sources'> & {
    wanted?: boolean;
    agent?: string;
    approvals: string[];
  })[];
  outputs: MaskedInputs['inputs'];
}

/** What a planned launch would do, with sensitive values masked. */
export async function previewOf({ blueprint, resolved, dryRuns, pins }: LaunchPlan): Promise<Preview> {
  const byKey = new Map(pins.map((pin) => [pin.key, pin]));
  const order: string[][] = [];
  for (const { node, depth, wanted } of dryRuns) {
    if (node.nodeDefinition.type === 'grain' && wanted !== false) (order[depth] ??= []).push(node.path);
  }

  return {
    inputs: Object.entries(resolved.inputs).map(([name, value]) => show(name, value)),
    order: Object.values(order),
    grains: dryRuns
      .filter(({ node }) => node.nodeDefinition.type !== 'exit')
      .map(({ node: { path, dependsOn, nodeDefinition }, wanted, agent, approvals, review, shown }) => ({
        path: shownPath(path),
        kind: nodeDefinition.definition.kind,
        dependsOn: dependsOn.filter((other) => other !== enclosingEntry(path)),
        wanted,
        agent,
        approvals: [...approvals.map(({ name }) => name), ...(review ? ['plan'] : [])],
        inputs: shown?.inputs ?? [],
        sources: shown ? viewSources(shown, (key) => byKey.get(key)) : [],
      })),
    outputs: await previewOutputs(blueprint.outputs, resolved),
  };
}

/** One that cannot be rendered yet is left out. */
async function previewOutputs(
  definitions: OutputDefinition[],
  resolved: ResolvedValues,
): Promise<MaskedInputs['inputs']> {
  const masker = createMasker(secretsIn(resolved));
  const outputs: MaskedInputs['inputs'] = [];
  let characters = 0;
  for (const output of definitions) {
    await setImmediate();
    try {
      const render = createRenderer(
        scopeFor(resolved, { entry: '', reads: output.reads }),
        {},
        resolved.work,
      );
      const value = renderOutput(output, render, masker);
      if ((characters += sizeOf(value)) > LIMITS.renderedCharacters) break;
      outputs.push(show(output.name, value));
    } catch (error) {
      if (!(error instanceof Refusal) || resolved.work.isSpent) throw error;
    }
  }
  return outputs;
}

function show(name: string, { data, sensitive }: Value): MaskedInputs['inputs'][number] {
  return { name, value: sensitive ? MASK : asText(data), sensitive };
}
