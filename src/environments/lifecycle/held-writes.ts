import { Prisma } from '../../db/generated/client.ts';
import type { Locked } from '../store/lock.ts';

/** Sends the writes that were held back, and `last`, as one statement. None of them sees another's effect. */
export async function sendWrites({ tx, writes }: Locked, last?: Prisma.Sql): Promise<void> {
  const statement = last ?? writes.pop();
  if (!statement) return;
  const steps = writes
    .splice(0)
    .map((write, index) => Prisma.sql`${Prisma.raw(`w${String(index)}`)} AS (${write})`);
  await tx.$executeRaw(steps.length > 0 ? Prisma.sql`WITH ${Prisma.join(steps)} ${statement}` : statement);
}
