import type { Keyring } from '../../access/keyring.ts';
import { originKey } from '../../blueprint/source.ts';
import type { Planned } from '../engine/queue-runs.ts';
import { seal } from '../model/sealed.ts';
import type { Columns } from '../store/steps.ts';

/** What starting a grain came to, as it is stored with the grain. */
export function columnsOf(keyring: Keyring, { grain, plan }: Planned): Columns {
  if (plan.type === 'refused') return { error: JSON.stringify(plan.error), fingerprint: '' };
  if (plan.type === 'ask') return { error: '', fingerprint: '' };
  if (grain.phase === 'destroy') return { error: '' };
  const scope = plan.scope && seal(keyring, 'scope', plan.scope);
  if (plan.type === 'unchanged') return { scope };
  const result = plan.type === 'done' ? plan.result : undefined;
  return {
    scope,
    error: '',
    skipped: result?.skipped ?? false,
    result: result ? seal(keyring, 'result', result) : grain.result?.skipped && '',
    shown: plan.shown && seal(keyring, 'shown', plan.shown),
    pinKeys: plan.shown?.sources.map(originKey),
    fingerprint: plan.fingerprint === undefined ? '' : seal(keyring, 'fingerprint', plan.fingerprint),
  };
}
