import { randomUUID } from 'node:crypto';
import type { Queries } from '../db/database.ts';
import type { Space } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { resolveRecipients } from './recipients.ts';
import { newSecret } from './sealed.ts';
import { send, type SendSettings } from './send.ts';
import { checkTarget, type TargetFields } from './target-fields.ts';
import { readAllowedTargets } from '../access/targets.ts';

const LONGEST_TRY_MS = 60_000;

/** Sends a `Ping` now, to a target that need not be saved. It refuses with the reason if the ping is not accepted. */
export async function tryTarget(
  queries: Queries,
  settings: SendSettings,
  { space, actor }: { space: Space; actor: string },
  fields: TargetFields,
): Promise<void> {
  const { type, url, token, recipients } = fields;
  checkTarget(fields);
  await resolveRecipients(queries, space.id, recipients);
  const outgoing = {
    ...{ type, eventId: randomUUID(), allowed: await readAllowedTargets(queries) },
    target: { url, token, secret: newSecret() },
    notice: { event: 'Ping', actor, space: space.name } as const,
  };
  const stop = AbortSignal.timeout(LONGEST_TRY_MS);
  for (const recipient of pingRecipients(type, recipients, actor)) {
    const { error } = await send(settings, { ...outgoing, recipient }, stop);
    if (error === null) continue;
    const message = `The test was not delivered${recipient === null ? '' : ` to ${recipient}`}. ${error}`;
    throw new Refusal('invalid', { code: 'test_not_delivered', message });
  }
}

/** An email that goes only to the people involved is tested on whoever asks. */
export function pingRecipients(type: string, listed: string[], actor: string): (string | null)[] {
  if (type !== 'Email') return [null];
  return listed.length > 0 ? listed : [actor];
}
