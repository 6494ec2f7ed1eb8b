import { createBuiltInAdmin } from '../access/people/users.ts';
import { DEFAULT_AGENT } from '../agents/routing.ts';
import { connectExamples } from '../catalog/examples.ts';
import type { DatabaseContext, ServerContext } from '../environments/context.ts';
import { Refusal } from '../problem.ts';
import { admitKeys } from './keys/admit.ts';

const FIRST_SPACE = 'default';

/** Checks the secret key against the database, and on the first start creates the space `default` with the examples. */
export async function setUpInstallation({ db, keyring, catalog }: ServerContext): Promise<void> {
  const { prisma } = db;
  await prisma.installation.createMany({ data: { keyIds: [keyring.id] }, skipDuplicates: true });
  await admitKeys({ db, keyring });
  const { seeded } = await prisma.installation.findFirstOrThrow();
  await createBuiltInAdmin(prisma);

  if (!seeded)
    await prisma.space.createMany({
      data: { name: FIRST_SPACE, fallbackAgent: DEFAULT_AGENT },
      skipDuplicates: true,
    });
  const space = await prisma.space.findUnique({ where: { name: FIRST_SPACE } });
  if (space) await connectExamples(catalog, space, !seeded);
  if (!seeded) await prisma.installation.updateMany({ data: { seeded: true } });
}

/** An agent joins what a server has set up, and must have its key. */
export async function joinInstallation(context: DatabaseContext): Promise<void> {
  const installation = await context.db.prisma.installation.findFirst();
  if (!installation)
    throw new Refusal('conflict', {
      code: 'database_not_set_up',
      message: 'No server has started on this database yet.',
      hint: 'Start "grainyard serve" on it first.',
    });
  await admitKeys(context);
}
