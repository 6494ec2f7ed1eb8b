import { Refusal } from '../../problem.ts';
import type { ClaimedRun } from './claim.ts';

/** A grain that keeps its Terraform state in a backend. */
export interface StateUser {
  spaceId: number;
  environmentId: string;
  environmentName: string;
  grainPath: string;
}

const HINTS = {
  deploy:
    'Give each its own state with "backend" in the blueprint, or end the other first. If they are meant to use one state, set "shared-state: true".',
  destroy: 'Release this environment. Ending the other one destroys what the state holds.',
};

export function stateInUse(user: StateUser, run: ClaimedRun): Refusal {
  return new Refusal('conflict', {
    code: 'state_in_use',
    message: `The module's backend holds the state of ${describeUser(user, run)}, so nothing was changed.`,
    hint: HINTS[run.phase === 'destroy' ? 'destroy' : 'deploy'],
  });
}

/** A space learns nothing about another space's environments. */
function describeUser(user: StateUser, run: ClaimedRun): string {
  if (user.spaceId !== run.spaceId) return 'an environment in another space';
  if (user.environmentId === run.environmentId) return `this environment's grain "${user.grainPath}"`;
  return `the grain "${user.grainPath}" of the environment "${user.environmentName}" (${user.environmentId})`;
}
