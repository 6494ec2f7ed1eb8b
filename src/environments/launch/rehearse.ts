import { missingCredential } from '../../access/credentials.ts';
import { createMasker } from '../../access/masking.ts';
import type { GrainDefinition } from '../../blueprint/model.ts';
import type { Scope } from '../../blueprint/scope.ts';
import type { Source } from '../../blueprint/source.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { Router } from '../agents.ts';
import { narrowScope, prepareRun, secretsIn, withOwnOutputs } from '../prepare.ts';
import { maskProblem } from '../runs/mask-problem.ts';

export interface Rehearsed {
  grain: GrainDefinition;
  /** Those that are already known, for deploy and destroy. */
  sources: Source[];
}

/** What the space has, for names that come from templates. */
interface Available {
  router: Router;
  credentials: string[];
}

/**
 * Renders every grain for deploy and destroy with placeholders for outputs, so that what would fail halfway is
 * refused before anything runs. Pure.
 */
export function rehearse(grains: GrainDefinition[], scope: Scope, available: Available): Rehearsed[] {
  const problems: Problem[] = [];
  const rehearsed = grains.flatMap((grain) => {
    try {
      return [
        rehearseGrain(grain, withOwnOutputs(narrowScope(scope, grain.reads), grain, 'unknown'), available),
      ];
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems.map((problem) => inGrain(grain, problem)));
      return [];
    }
  });
  refuseIfAny(problems, scope);
  return rehearsed;
}

export function inGrain(grain: GrainDefinition, problem: Problem): Problem {
  return { line: grain.line, ...problem, message: `Grain "${grain.name}": ${problem.message}` };
}

export function refuseIfAny(problems: Problem[], scope: Scope): void {
  if (problems.length === 0) return;
  const masker = createMasker(secretsIn(scope));
  throw new Refusal(
    'invalid',
    problems.slice(0, 100).map((problem) => maskProblem(masker, problem)),
  );
}

function rehearseGrain(grain: GrainDefinition, scope: Scope, { router, credentials }: Available): Rehearsed {
  const deploy = prepareRun(grain, 'deploy', scope);
  prepareRun(grain, 'destroy', scope);
  const routing = deploy?.agent === undefined ? undefined : router(deploy.agent);
  if (routing && routing.agent === undefined) throw new Refusal('invalid', routing.error);
  const missing = deploy?.spec.credentials.find((name) => !credentials.includes(name));
  if (missing !== undefined) throw new Refusal('invalid', missingCredential(missing, credentials));
  return { grain, sources: deploy?.spec.sources ?? [] };
}
