import { createMasker } from '../../access/masking.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { scopeFor, secretsIn } from '../known.ts';
import { maskProblem } from '../runs/mask-problem.ts';
import { seal, unseal } from '../sealed.ts';
import { loadKnown } from './load-known.ts';
import type { Locked } from './lock.ts';
import { renderOutput } from './nesting.ts';

/** Renders the blueprint's outputs and seals them. One that reads a grain which did not deploy is left out. */
export async function renderOutputs(locked: Locked): Promise<{ outputs: string; errors: Problem[] }> {
  const { tx, keyring, environment } = locked;
  const [row] = await tx.$queryRaw<
    [{ declarations: string }]
  >`SELECT declarations FROM environments WHERE id = ${environment.id}`;
  const definitions = unseal(keyring, 'declarations', row.declarations).outputs;
  const known = await loadKnown(
    locked,
    definitions.map(({ reads }) => ({ entry: '', reads })),
  );
  const secrets = secretsIn(known);
  const outputs: [string, Value][] = [];
  const errors: Problem[] = [];

  for (const output of definitions) {
    const render = createRenderer(scopeFor(known, { entry: '', reads: output.reads }));
    try {
      if (render.knows(output.value)) outputs.push([output.name, renderOutput(output, render, secrets)]);
    } catch (error) {
      const problem = problemOf(error);
      errors.push(
        maskProblem(createMasker(secrets), {
          ...problem,
          message: `Output "${output.name}": ${problem.message}`,
        }),
      );
    }
  }
  return { outputs: seal(keyring, 'outputs', Object.fromEntries(outputs)), errors };
}
