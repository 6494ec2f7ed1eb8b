import type { Database, Queries } from '../../db/database.ts';
import type { User } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { ADMIN_EMAIL } from '../people/caller.ts';
import { forgetClaims } from '../people/provided.ts';
import { findUser, isServiceAddress } from '../people/users.ts';
import type { Profile } from './claims.ts';

/**
 * The user that an identity belongs to, who is linked or added at its first sign-in. Environments and approvals name
 * people by address, so a user's address is a verified one, and it never follows a later change at the provider.
 */
export async function userOf(tx: Queries, profile: Profile): Promise<User> {
  const { issuer, subject, email, firstName, lastName } = profile;
  const known = await tx.identity.findUnique({ where: { issuer_subject: { issuer, subject } } });
  if (known) return tx.user.update({ where: { id: known.userId }, data: { firstName, lastName } });

  if (email === undefined) {
    throw new Refusal('unauthorized', {
      code: 'email_unverified',
      message: 'The provider gave no verified email address for you, and a first sign-in needs one.',
      hint: 'Verify your address there. The provider must send the claims "email" and "email_verified".',
    });
  }
  if (email === ADMIN_EMAIL || isServiceAddress(email)) throw taken(`${email} is not a person's address.`);
  if (await tx.identity.count({ where: { issuer, user: { email } } })) {
    throw taken(
      `The user ${email} belongs to another account at the provider.`,
      'If both are yours, an account admin can unlink that user. Otherwise they can delete it.',
    );
  }
  const fields = { firstName, lastName, identities: { create: { issuer, subject } } };
  return tx.user.upsert({ where: { email }, create: { email, ...fields }, update: fields });
}

/** Ends the user's logins too. The next identity that proves the user's address is linked to them. */
export async function unlinkUser(db: Database, email: string): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    const { id: userId } = await findUser(tx, email);
    await tx.identity.deleteMany({ where: { userId } });
    await tx.token.deleteMany({ where: { userId, spaceId: null } });
    await forgetClaims(tx, userId);
  });
}

function taken(message: string, hint?: string): Refusal {
  return new Refusal('unauthorized', { code: 'email_taken', message, hint });
}
