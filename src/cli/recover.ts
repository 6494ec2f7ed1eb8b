import { randomBytes } from 'node:crypto';
import { recordDeed } from '../access/audit.ts';
import { editUser, emailSchema, refuseServiceAddress } from '../access/people/users.ts';
import { Refusal } from '../problem.ts';
import { withInstalledDatabase } from './installed-database.ts';
import type { Settings } from './settings.ts';

const DAY_MS = 24 * 60 * 60_000;

/** Makes the user an account admin, adding them if need be. The new password works for a day even if passwords are off. */
export async function recover(given: string, settings: Settings): Promise<void> {
  const email = emailSchema.safeParse(given).data;
  if (email === undefined)
    throw new Refusal('invalid', { code: 'invalid_email', message: `"${given}" is not an email address.` });
  const password = randomBytes(18).toString('base64url');

  await withInstalledDatabase(settings, async (db) => {
    const { prisma } = db;
    refuseServiceAddress(email);
    await recordDeed(prisma, { actor: 'command line', action: 'recoverAccess', target: email, status: 200 });
    await prisma.user.createMany({ data: { email }, skipDuplicates: true });
    await editUser(db, email, { isAdmin: true, password, recoveredUntil: new Date(Date.now() + DAY_MS) });
  });
  console.log(`${email} is an account admin. Password: ${password}`);
}
