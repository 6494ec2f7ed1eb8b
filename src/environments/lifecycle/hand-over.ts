import { type Claim, type ClaimedRun, openClaimed } from '../../runs/claim.ts';
import type { NewRun } from '../engine/queue-runs.ts';
import type { NodeDefinition } from '../model/graph.ts';
import type { Locked } from '../store/lock.ts';

/** An agent's process with nothing else waiting for it. A run can start there with no job and no claim of its own. */
export interface Taker extends Claim {
  agent: string;
  /** The kinds for which it has no tool. */
  lacking: string[];
}

/** A transaction's taker, and the run that it has been given. */
export interface Offer {
  taker: Taker;
  taken?: ClaimedRun;
}

/** Has a new run stored as claimed, if the taker could have had it from the queue this moment. */
export function handOver(
  { offer, keyring, environment, space }: Locked,
  run: NewRun,
  role: NodeDefinition,
): NewRun {
  if (!offer || offer.taken) return run;
  const { agent, lacking, token, seconds } = offer.taker;
  const { id, environmentId, grainPath: grain, phase, spec, needs, warnings = '[]' } = run;
  const isReady = spec && run.pinned && !run.notBefore && !environment.runsHeld;
  if (!isReady || run.agent !== agent || (needs && lacking.includes(needs))) return run;

  const stored = {
    id,
    environmentId,
    grain,
    phase,
    spec,
    warnings,
    spaceId: space.id,
    secrets: environment.secrets,
  };
  offer.taken = openClaimed(keyring, stored, role);
  return { ...run, status: 'running', claim: token, leaseSeconds: seconds };
}
