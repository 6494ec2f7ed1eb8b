import type { Keyring } from '../../access/keyring.ts';
import { originKey } from '../../blueprint/source.ts';
import type { Grain } from '../../db/generated/client.ts';
import { seal } from '../sealed.ts';
import type { Locked } from './lock.ts';
import type { Planned } from './queue-runs.ts';

/** What is left out stays as it is, and "" clears a column. */
type Columns = Partial<
  Record<'scope' | 'shown' | 'result' | 'fingerprint' | 'error', string> & Pick<Grain, 'skipped' | 'pinKeys'>
>;

/** Stores with each grain what starting it came to, in one statement. */
export async function savePlans({ tx, keyring, environment }: Locked, planned: Planned[]): Promise<void> {
  const updates = planned.map((each) => ({ path: each.grain.path, ...columnsOf(keyring, each) }));
  await tx.$executeRaw`
    UPDATE grains g SET
      scope = coalesce(u.scope, g.scope), shown = coalesce(u.shown, g.shown), skipped = coalesce(u.skipped, g.skipped),
      result = nullif(coalesce(u.result, g.result), ''), error = nullif(coalesce(u.error, g.error), ''),
      fingerprint = nullif(coalesce(u.fingerprint, g.fingerprint), ''), pin_keys = coalesce(u."pinKeys", g.pin_keys)
    FROM json_to_recordset(${JSON.stringify(updates)}::json)
      AS u(path text, scope text, shown text, result text, skipped boolean, fingerprint text, error text, "pinKeys" text[])
    WHERE g.environment_id = ${environment.id} AND g.path = ANY (${updates.map(({ path }) => path)}::text[])
      AND g.path = u.path`;
}

function columnsOf(keyring: Keyring, { grain, plan }: Planned): Columns {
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
