import { MASK } from '../../access/masking.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { asText } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { enclosingEntry, shownPath } from '../graph.ts';
import { scopeFor, secretsIn } from '../known.ts';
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
export function previewOf({ blueprint, known, rehearsed, pins }: Plan): Preview {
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
    outputs: blueprint.outputs.flatMap((output) => {
      try {
        return [
          show(
            output.name,
            renderOutput(
              output,
              createRenderer(scopeFor(known, { entry: '', reads: output.reads })),
              secretsIn(known),
            ),
          ),
        ];
      } catch (error) {
        if (error instanceof Refusal) return [];
        throw error;
      }
    }),
  };
}

function show(name: string, { data, sensitive }: Value): Shown['inputs'][number] {
  return { name, value: sensitive ? MASK : asText(data), sensitive };
}
