import type { Space } from '../../db/generated/client.ts';
import type { Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { unseal } from '../model/sealed.ts';
import { hasSettled } from '../status.ts';
import { loadRevision } from '../store/revisions.ts';
import { notFound, outputsOf, shown } from './environment.ts';

/** Refuses where a script would take missing or outdated values for the result. */
export async function readOutputs(
  { db, keyring }: DatabaseContext,
  space: Space,
  id: string,
  reveal: boolean,
): Promise<Record<string, Json>> {
  const row = await db.prisma.environment.findUnique({
    where: { id, spaceId: space.id },
    select: { status: true, awaiting: true, revision: true, outputs: true },
  });
  if (!row) throw notFound(space, id);
  if (!hasSettled(row.status)) throw notSettled(row.awaiting > 0);
  const outputs = Object.entries(outputsOf(keyring, row));
  const { declarations } = await loadRevision(db.prisma, id, row.revision);
  const declared = unseal(keyring, 'declarations', declarations).outputs;
  if (outputs.length === 0 && declared.length > 0 && row.status !== 'active' && row.status !== 'succeeded') {
    throw new Refusal('conflict', {
      code: 'no_outputs',
      message: 'The environment has none of its outputs, because its deploy failed or was cut short.',
      hint: 'Read the environment for its errors.',
    });
  }
  return Object.fromEntries(outputs.map(([name, value]) => [name, reveal ? value.data : shown(value).value]));
}

function notSettled(isAwaiting: boolean): Refusal {
  return new Refusal('conflict', {
    code: 'not_settled',
    message: `The outputs cannot be read while the environment ${isAwaiting ? 'awaits an approval' : 'is changing'}.`,
    hint: isAwaiting
      ? 'Decide the approval, then ask again.'
      : 'Wait until it has settled: add ?wait=SECONDS, or on the command line --wait.',
  });
}
