import { createMasker } from '../../access/masking.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { narrowScope, secretsIn } from '../prepare.ts';
import { seal, unseal } from '../sealed.ts';
import { loadScope } from './load-scope.ts';
import type { Locked } from './lock.ts';

/** Renders the blueprint's outputs and seals them. One that reads a grain which did not deploy is left out. */
export async function renderOutputs(locked: Locked): Promise<{ outputs: string; errors: Problem[] }> {
  const { tx, keyring, environment } = locked;
  const row = await tx.environment.findUniqueOrThrow({
    where: { id: environment.id },
    select: { declarations: true },
  });
  const definitions = unseal(keyring, 'declarations', row.declarations).outputs;
  const scope = await loadScope(
    locked,
    definitions.map(({ reads }) => reads),
  );
  const masker = createMasker(secretsIn(scope));
  const outputs: [string, Value][] = [];
  const errors: Problem[] = [];

  for (const { name, value, sensitive, reads } of definitions) {
    const render = createRenderer(narrowScope(scope, reads));
    try {
      if (!render.knows(value)) continue;
      const rendered = render.value(value);
      outputs.push([
        name,
        { ...rendered, sensitive: sensitive || rendered.sensitive || masker.finds(rendered.data) },
      ]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      errors.push(
        ...error.problems.map((problem) => ({
          ...problem,
          message: `Output "${name}": ${masker.text(problem.message)}`,
        })),
      );
    }
  }
  return { outputs: seal(keyring, 'outputs', Object.fromEntries(outputs)), errors };
}
