import { setImmediate } from 'node:timers/promises';
import { formatCount, LIMITS, sizeOf } from '../../blueprint/limits.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import type { Value } from '../../blueprint/scope.ts';
import { createMasker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { seal, unseal } from '../model/sealed.ts';
import { scopeFor, secretsIn } from '../model/values.ts';
import { renderOutput } from '../planning/nesting.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { loadRevision } from '../store/revisions.ts';
import { loadValues } from './load-values.ts';

const OUTPUTS_TOO_LARGE: Problem = {
  code: 'outputs_too_large',
  message: `With it, the blueprint's outputs have more than ${formatCount(LIMITS.renderedCharacters)} characters.`,
  hint: 'Store large data elsewhere, and output its address.',
};

/** Renders the blueprint's outputs and seals them. One that reads a grain which did not deploy is left out. */
export async function renderOutputs(
  locked: LockedEnvironment,
): Promise<{ outputs: string; errors: Problem[] }> {
  const { tx, keyring, environment } = locked;
  const { declarations } = await loadRevision(tx, environment.id, environment.revision);
  const definitions = unseal(keyring, 'declarations', declarations).outputs;
  const resolved = await loadValues(
    locked,
    definitions.map(({ reads }) => ({ entry: '', reads })),
  );
  const masker = createMasker(secretsIn(resolved));
  let characters = 0;
  const outputs: [string, Value][] = [];
  const errors: Problem[] = [];

  for (const output of definitions) {
    await setImmediate();
    const render = createRenderer(scopeFor(resolved, { entry: '', reads: output.reads }), {}, resolved.work);
    try {
      if (!render.knows(output.value)) continue;
      const value = renderOutput(output, render, masker);
      if ((characters += sizeOf(value)) > LIMITS.renderedCharacters)
        throw new Refusal('invalid', OUTPUTS_TOO_LARGE);
      outputs.push([output.name, value]);
    } catch (error) {
      const problem = problemOf(error);
      errors.push(
        maskProblem(masker, {
          ...problem,
          message: `Output "${output.name}": ${problem.message}`,
        }),
      );
      if (resolved.work.isSpent || characters > LIMITS.renderedCharacters) break;
    }
  }
  return { outputs: seal(keyring, 'outputs', Object.fromEntries(outputs)), errors };
}
