import type { Keyring } from '../access/keyring.ts';
import { createBuiltInAdmin } from '../access/people/users.ts';
import { connectExamples } from '../catalog/examples.ts';
import { DEFAULT_AGENT } from '../environments/agents/routing.ts';
import type { Store, Yard } from '../environments/yard.ts';
import { Refusal } from '../problem.ts';

const FIRST_SPACE = 'default';

/** Checks the secret key against the database, and on the first start creates the space `default` with the examples. */
export async function setUpInstallation({ db: { prisma }, keyring, catalog }: Yard): Promise<void> {
  await prisma.installation.createMany({
    data: { keyCheck: keyring.seal('keyCheck', true) },
    skipDuplicates: true,
  });
  const { keyCheck, seeded } = await prisma.installation.findFirstOrThrow();
  requireKey(keyring, keyCheck);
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
export async function joinInstallation({ db: { prisma }, keyring }: Store): Promise<void> {
  const installation = await prisma.installation.findFirst();
  if (!installation)
    throw new Refusal('conflict', {
      code: 'database_not_set_up',
      message: 'No server has started on this database yet.',
      hint: 'Start "grainyard serve" on it first.',
    });
  requireKey(keyring, installation.keyCheck);
}

function requireKey(keyring: Keyring, keyCheck: string): void {
  try {
    keyring.open('keyCheck', keyCheck);
  } catch {
    throw new Refusal('invalid', {
      code: 'wrong_secret_key',
      message: 'The secret key is not the one that this database was encrypted with.',
      hint: 'Set GRAINYARD_SECRET_KEY to the key of the first server, which keeps it in its data directory.',
    });
  }
}
