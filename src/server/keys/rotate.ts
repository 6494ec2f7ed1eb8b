import type { Queries } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { Refusal } from '../../problem.ts';
import { admitKeys, lockKeysInUse } from './admit.ts';
import { SEALED_COLUMNS } from './columns.ts';
import { listHeldKeys } from './holders.ts';
import { resealColumn } from './reseal.ts';

/**
 * Seals everything with the current key, and only then records that no other is needed. So it may be
 * stopped anywhere and run again. Gives how many values it changed.
 */
export async function rotateKeys(context: DatabaseContext): Promise<number> {
  const { db, keyring } = context;
  await db.prisma.$transaction((tx) => lockKeysInUse(tx, keyring));
  await requireSealingWith(db.prisma, keyring.id);
  await admitKeys(context);

  let changed = 0;
  for (;;) {
    const before = changed;
    for (const column of SEALED_COLUMNS) changed += await resealColumn(context, column);
    // A process with an old key may have come and gone behind this pass.
    if (changed === before) break;
  }

  await db.prisma.$transaction(async (tx) => {
    await lockKeysInUse(tx, keyring);
    await requireSealingWith(tx, keyring.id);
    await tx.installation.updateMany({ data: { keyIds: [keyring.id] } });
  });
  return changed;
}

async function requireSealingWith(queries: Queries, id: string): Promise<void> {
  const other = (await listHeldKeys(queries)).map(([sealing]) => sealing).find((sealing) => sealing !== id);
  if (other === undefined) return;
  throw new Refusal('conflict', {
    code: 'secret_key_in_use',
    message: `A running server or agent still encrypts with key ${other}, and not with ${id}.`,
    hint: 'Restart it with the new GRAINYARD_SECRET_KEY, or stop it. Then run this again.',
  });
}
