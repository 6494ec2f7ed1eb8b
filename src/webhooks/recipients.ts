import { isServiceAddress } from '../access/people/users.ts';
import type { Queries } from '../db/database.ts';
import type { Approval, Environment, Prisma, Webhook } from '../db/generated/client.ts';
import { isReview } from '../environments/store/approvals.ts';
import { Refusal } from '../problem.ts';
import { isMailbox } from './channels/mail-server.ts';

const ACCOUNT_ADMINS = [{ isAdmin: true }, { memberships: { some: { group: { isAdmin: true } } } }];

/** Users are kept by id, so that one who leaves the space gets no more of its email. */
type Recipients = Pick<Webhook, 'addresses' | 'userIds'>;

/** Whom an event concerns: the environment's people, those who can decide these approvals, or the space's admins. */
export type Involved = { environmentId: string; approvals?: Approval[] } | 'admins';

export async function resolveRecipients(
  queries: Queries,
  spaceId: number,
  emails: string[],
): Promise<Recipients> {
  const account = emails.find(isServiceAddress);
  if (account !== undefined) {
    throw new Refusal('invalid', {
      code: 'service_address',
      path: 'target.recipients',
      message: `${account} is the address of a service account, which has no mailbox.`,
      hint: 'Name people or a mailing list in "target.recipients", or set "target.notify_involved".',
    });
  }
  const users = await queries.user.findMany({
    where: { email: { in: emails } },
    select: { id: true, email: true },
  });
  const userIds = users.map(({ id }) => id);
  const members = await findMembers(queries, spaceId, { id: { in: userIds } });
  const outsider = users.find(({ email }) => !members.includes(email));
  if (outsider) {
    throw new Refusal('invalid', {
      code: 'recipient_not_in_space',
      path: 'target.recipients',
      message: `${outsider.email} has no role in this space, and so gets none of its email.`,
      hint: 'Give them a role, or name other recipients.',
    });
  }
  return { userIds, addresses: [...new Set(emails)].filter((email) => !members.includes(email)) };
}

export async function listRecipients(
  queries: Queries,
  { spaceId, addresses, userIds }: Recipients & Pick<Webhook, 'spaceId'>,
): Promise<string[]> {
  const users = userIds.length > 0 ? await findMembers(queries, spaceId, { id: { in: userIds } }) : [];
  return [...new Set([...users, ...addresses])].sort();
}

export async function listInvolved(queries: Queries, spaceId: number, involved: Involved): Promise<string[]> {
  const admins = granted({ spaceId, role: 'space_admin' });
  if (involved === 'admins') return findMembers(queries, spaceId, admins);
  const environment = await queries.environment.findUniqueOrThrow({
    where: { id: involved.environmentId },
    select: { participants: true, approverUsers: true, ownerEmail: true },
  });
  if (!involved.approvals) return findMembers(queries, spaceId, { email: { in: environment.participants } });
  const mayDecide = { OR: [granted({ spaceId, role: { not: 'viewer' } }), ...ACCOUNT_ADMINS] };
  const told = new Set<string>();
  for (const approval of involved.approvals) {
    const among = (who: Prisma.UserWhereInput): Promise<string[]> =>
      findMembers(queries, spaceId, { AND: [who, mayDecide, { email: { notIn: approval.barredUsers } }] });
    const named = await among(decidersOf(approval, environment));
    // An owner who is barred, or is a service account, leaves a review to others, and the space's admins can decide it.
    const isForAdmins = isReview(approval)
      ? named.length === 0
      : approval.users.length + approval.groups.length === 0;
    for (const email of isForAdmins ? await among(admins) : named) told.add(email);
  }
  return [...told];
}

/** The environment's lists leave out a removed user, whose address may since have gone to someone else. */
function decidersOf(
  approval: Approval,
  {
    participants,
    approverUsers,
    ownerEmail,
  }: Pick<Environment, 'participants' | 'approverUsers' | 'ownerEmail'>,
): Prisma.UserWhereInput {
  if (isReview(approval)) return { email: { equals: ownerEmail.toLowerCase(), in: participants } };
  return {
    OR: [
      { email: { in: approval.users.filter((user) => approverUsers.includes(user)) } },
      { memberships: { some: { group: { name: { in: approval.groups, mode: 'insensitive' } } } } },
    ],
  };
}

/** The addresses of the users who match, and may enter the space. A service account has no mailbox. */
async function findMembers(
  queries: Queries,
  spaceId: number,
  where: Prisma.UserWhereInput,
): Promise<string[]> {
  const users = await queries.user.findMany({
    where: { spaceId: null, AND: [where, { OR: [granted({ spaceId }), ...ACCOUNT_ADMINS] }] },
    select: { email: true },
  });
  return users.map(({ email }) => email).filter(isMailbox);
}

function granted(grant: Prisma.GrantWhereInput): Prisma.UserWhereInput {
  const holder = { grants: { some: grant } };
  return { OR: [holder, { memberships: { some: { group: holder } } }] };
}
