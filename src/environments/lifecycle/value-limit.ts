import { formatCount, LIMITS, sizeOf } from '../../blueprint/limits.ts';
import type { Problem } from '../../problem.ts';
import type { StartPlan } from '../planning/plan-start.ts';
import type { Locked } from '../store/lock.ts';

/** The most grains that an environment may have stay well under the limit at this size, so it needs no counting. */
const SMALL = 8 * 1024;

export const VALUES_TOO_LARGE: Problem = {
  code: 'values_too_large',
  message: `With this grain, the environment's grains read and render more than ${formatCount(LIMITS.valueCharacters)} characters. Each keeps its own copy.`,
  hint: 'Store large data elsewhere, and pass its address.',
};

/** What starting the grain stores. */
export function sizeOfPlan(plan: StartPlan): number {
  if (plan.type === 'run') return sizeOf([plan.scope, plan.shown, plan.spec]);
  if (plan.type === 'done') return sizeOf([plan.scope, plan.shown, plan.result]);
  return sizeOf(plan.type === 'ask' ? plan.approvals : plan.type === 'unchanged' && plan.scope);
}

/** Whether the deploy fits beside what the environment's other grains have stored. */
export async function fitsLimit({ tx, environment }: Locked, path: string, size: number): Promise<boolean> {
  if (size <= SMALL) return true;
  // Sealing makes a text a third longer.
  const [{ stored }] = await tx.$queryRaw<[{ stored: number }]>`
    SELECT 0.75 * (
      (SELECT coalesce(sum(octet_length(scope) + coalesce(octet_length(shown), 0)), 0) FROM grains
       WHERE environment_id = ${environment.id} AND path <> ${path}) +
      (SELECT coalesce(sum(octet_length(spec)), 0) FROM runs WHERE environment_id = ${environment.id}))::float8 AS stored`;
  return stored + size <= LIMITS.valueCharacters;
}
