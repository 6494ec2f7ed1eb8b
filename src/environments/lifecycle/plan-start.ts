import { createMasker } from '../../access/masking.ts';
import type { GrainDefinition } from '../../blueprint/model.ts';
import type { Scope, Values } from '../../blueprint/scope.ts';
import type { Phase } from '../../grains/kind.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { DEFAULT_AGENT, type Router } from '../agents.ts';
import {
  narrowScope,
  type PreparedRun,
  prepareRun,
  secretsIn,
  withOwnOutputs,
  withRotatedParameters,
} from '../prepare.ts';
import { maskProblem } from '../runs/mask-problem.ts';

export interface StoredGrain {
  path: string;
  definition: GrainDefinition;
  /** What its last deploy read. */
  scope: Scope | undefined;
  outputs: Values;
  /** How many runs of this phase it has had. */
  attempts: number;
}

export type StartPlan =
  | { type: 'nothing_to_do' }
  | { type: 'refused'; error: Problem }
  | ({ type: 'run'; scope: Scope; agent: string; warnings: Problem[] } & Omit<PreparedRun, 'agent'>);

/** What starting a ready grain comes to. Pure. */
export function planStart(grain: StoredGrain, phase: Phase, current: Scope, router: Router): StartPlan {
  const { definition } = grain;
  const now = narrowScope(current, definition.reads);
  const scope = phase === 'destroy' && grain.scope ? withRotatedParameters(grain.scope, now) : now;
  const secrets = secretsIn(current);
  try {
    const prepared = prepareRun(
      definition,
      phase,
      withOwnOutputs(scope, definition, phase === 'destroy' ? grain.outputs : 'unknown'),
    );
    if (!prepared) return { type: 'nothing_to_do' };
    const routing = router(prepared.agent ?? DEFAULT_AGENT);
    if (routing.agent === undefined) return { type: 'refused', error: routing.error };
    const spec = { ...prepared.spec, secrets: [...prepared.spec.secrets, ...secrets] };
    return {
      type: 'run',
      scope,
      spec,
      shown: prepared.shown,
      agent: routing.agent,
      warnings: routing.warning ? [routing.warning] : [],
    };
  } catch (error) {
    // Even a fault of ours fails just this grain: rolling back would also lose the result that made it ready.
    const problem = { ...problemOf(error), ...(phase === 'destroy' && { hint: DESTROY_HINT }) };
    return { type: 'refused', error: maskProblem(createMasker(secrets), problem) };
  }
}

const DESTROY_HINT =
  'Teardown does not run with a missing value. Clean up by hand and force-end the environment; in the blueprint, read such outputs with "| default".';
