import { connectExamples } from '../catalog/examples.ts';
import { DEFAULT_AGENT } from '../environments/agents.ts';
import type { Yard } from '../environments/yard.ts';
import { Refusal } from '../problem.ts';

const FIRST_SPACE = 'default';

/** Checks the secret key against the database, and on the first start creates the space `default` with the examples. */
export async function setUpInstallation({ db: { prisma }, keyring, catalog }: Yard): Promise<void> {
  await prisma.installation.createMany({
    data: { keyCheck: keyring.seal('keyCheck', true) },
    skipDuplicates: true,
  });
  const { keyCheck, seeded } = await prisma.installation.findFirstOrThrow();
  try {
    keyring.open('keyCheck', keyCheck);
  } catch {
    throw new Refusal('invalid', {
      code: 'wrong_secret_key',
      message: 'The secret key is not the one that this database was encrypted with.',
      hint: 'Set GRAINYARD_SECRET_KEY to the key of the first server, which keeps it in its data directory.',
    });
  }

  if (!seeded)
    await prisma.space.createMany({
      data: { name: FIRST_SPACE, fallbackAgent: DEFAULT_AGENT },
      skipDuplicates: true,
    });
  const space = await prisma.space.findUnique({ where: { name: FIRST_SPACE } });
  if (space) await connectExamples(catalog, space, !seeded);
  if (!seeded) await prisma.installation.updateMany({ data: { seeded: true } });
}
