import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { Refusal } from '../../problem.ts';
import { listHeldKeys } from './holders.ts';

/** Lets a process start only if it can read what is stored, and the others can read what it will write. */
export async function admitKeys({ db, keyring }: DatabaseContext): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    const inUse = await lockKeysInUse(tx, keyring);
    if ((await listHeldKeys(tx)).some((ids) => !ids.includes(keyring.id))) {
      throw new Refusal('conflict', {
        code: 'secret_key_not_shared',
        message: `A running server or agent lacks key ${keyring.id}, so it could not read what this one would store.`,
        hint: 'First restart every server and agent with the new key in GRAINYARD_OTHER_SECRET_KEYS.',
      });
    }
    if (!inUse.includes(keyring.id))
      await tx.installation.updateMany({ data: { keyIds: { push: keyring.id } } });
  });
}

/** The ids of the keys that stored values may be sealed with. Refuses a keyring that lacks one. */
export async function lockKeysInUse(tx: Queries, keyring: Keyring): Promise<string[]> {
  const rows = await tx.$queryRaw<{ ids: string[] }[]>`SELECT key_ids AS ids FROM installation FOR UPDATE`;
  const inUse = rows.flatMap(({ ids }) => ids);
  const missing = inUse.filter((id) => !keyring.ids.includes(id));
  if (missing.length === 0) return inUse;
  throw new Refusal('invalid', {
    code: 'wrong_secret_key',
    message: `The secret key is not the one that this database was encrypted with: it needs key ${missing.join(' and ')}, and was given ${keyring.ids.join(' and ')}.`,
    hint:
      inUse.length > 1
        ? 'A change of key is unfinished. Keep the other key in GRAINYARD_OTHER_SECRET_KEYS until "grainyard rotate-key" has succeeded.'
        : 'Set GRAINYARD_SECRET_KEY to the key of the first server, which keeps it in its data directory.',
  });
}
