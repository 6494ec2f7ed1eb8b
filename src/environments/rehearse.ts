import { createMasker } from '../access/masking.ts';
import type { Blueprint, GrainDefinition } from '../blueprint/model.ts';
import type { Scope } from '../blueprint/scope.ts';
import type { Source } from '../blueprint/source.ts';
import { type Problem, Refusal } from '../problem.ts';
import type { Router } from './agents.ts';
import { narrowScope, prepareRun, secretsIn, withOwnOutputs } from './prepare.ts';
import { maskProblem } from './runs/mask-problem.ts';

/**
 * Renders every grain for deploy and destroy with placeholders for outputs, so that what would fail halfway is
 * refused before anything runs. Pure. Returns the sources that are already known.
 */
export function rehearse(blueprint: Blueprint, scope: Scope, router: Router): Source[] {
  const masker = createMasker(secretsIn(scope.inputs));
  const problems: Problem[] = [];
  const sources = blueprint.grains.flatMap((grain) => {
    try {
      return rehearseGrain(grain, withOwnOutputs(narrowScope(scope, grain.reads), grain, 'unknown'), router);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const problem of error.problems) {
        const message = `Grain "${grain.name}": ${problem.message}`;
        problems.push(maskProblem(masker, { line: grain.line, ...problem, message }));
      }
      return [];
    }
  });
  if (problems.length > 0) throw new Refusal('invalid', problems);
  return sources;
}

function rehearseGrain(grain: GrainDefinition, scope: Scope, router: Router): Source[] {
  const deploy = prepareRun(grain, 'deploy', scope);
  prepareRun(grain, 'destroy', scope);
  const routing = deploy?.agent === undefined ? undefined : router(deploy.agent);
  if (routing && routing.agent === undefined) throw new Refusal('invalid', routing.error);
  return deploy?.spec.sources ?? [];
}
