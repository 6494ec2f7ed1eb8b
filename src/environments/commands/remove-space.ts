import type { Queries } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { nameSome } from '../store/names.ts';
import { findNotTornDown, lockSpace } from '../store/retention.ts';

/** Removes a space with all its history, unless that would orphan what an environment has deployed. */
export async function removeSpace({ db }: DatabaseContext, space: Space, force = false): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    await lockSpace(tx, space.id);
    const live = await nameSome(tx, { spaceId: space.id, endedAt: null });
    if (live !== undefined) {
      throw new Refusal('conflict', {
        code: 'space_in_use',
        message: `The space "${space.name}" has environments that have not ended: ${live}.`,
        hint: 'End them first.',
      });
    }
    if (!force) await requireTornDown(tx, space);
    await tx.space.deleteMany({ where: { id: space.id } });
  });
}

async function requireTornDown(queries: Queries, space: Space): Promise<void> {
  const left = await nameSome(queries, { id: { in: await findNotTornDown(queries, space.id) } });
  if (left === undefined) return;
  throw new Refusal('conflict', {
    code: 'space_holds_state',
    message: `The space "${space.name}" has the only record of environments that ended without a full teardown: ${left}.`,
    hint: 'What they deployed may still exist. Save their /states, then remove the space with ?force=true.',
  });
}
