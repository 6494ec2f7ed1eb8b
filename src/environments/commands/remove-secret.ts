import { removeCredential } from '../../access/credentials.ts';
import type { Keyring } from '../../access/keyring.ts';
import { keyOf, removeParameter } from '../../access/parameters.ts';
import { columnsOf, type Level } from '../../access/spaces.ts';
import type { Queries } from '../../db/database.ts';
import type { BindingType } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { nameSome } from '../store/names.ts';
import { findUnusedBindings } from '../views/unused-bindings.ts';

const REMOVERS = { credential: removeCredential, parameter: removeParameter };

/** Forced, it leaves the environments bound to what is gone, so that their runs fail. */
export async function removeUnlessInUse(
  { db: { prisma }, keyring }: DatabaseContext,
  type: BindingType,
  level: Level,
  name: string,
  force = false,
): Promise<void> {
  const where = { type, level: columnsOf(level).level, name: type === 'parameter' ? keyOf(name) : name };
  for (const { environmentId } of await prisma.binding.findMany({ where }))
    await dropUnusedBindings(prisma, keyring, environmentId, where);

  await prisma.$transaction(async (tx) => {
    await REMOVERS[type](tx, level, name);
    const users = force ? undefined : await nameSome(tx, { endedAt: null, bindings: { some: where } });
    if (users === undefined) return;
    throw new Refusal('conflict', {
      code: `${type}_in_use`,
      message: `Environments still use the ${type} "${name}": ${users}.`,
      hint: 'End them first, or change its secret with PUT. With ?force=true it is removed, and their teardown fails until it is back.',
    });
  });
}

export async function dropUnusedBindings(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  only?: { type: BindingType; name: string },
): Promise<void> {
  const unused = await findUnusedBindings(queries, keyring, environmentId, only);
  if (unused.length > 0) await queries.binding.deleteMany({ where: { environmentId, OR: unused } });
}
