import type { Space } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { Store } from './yard.ts';

/** Removes a space with all its history, unless that would orphan what an environment has deployed. */
export async function removeSpace({ db }: Store, space: Space): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    // A launch holds a share lock on its space's row, through the foreign key.
    await tx.$executeRaw`SELECT FROM spaces WHERE id = ${space.id} FOR UPDATE`;
    const live = await tx.environment.count({ where: { spaceId: space.id, endedAt: null } });
    if (live > 0) {
      throw new Refusal('conflict', {
        code: 'space_in_use',
        message: `The space "${space.name}" has environments that have not ended (${String(live)}).`,
        hint: 'End them first.',
      });
    }
    await tx.space.deleteMany({ where: { id: space.id } });
  });
}
