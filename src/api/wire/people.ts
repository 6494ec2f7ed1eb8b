import { z } from 'zod';
import { SPACE_ROLE } from '../../access/people/caller.ts';
import type { GroupFields, GroupView } from '../../access/people/groups.ts';
import type { Issued } from '../../access/people/tokens.ts';
import { emailSchema, type UserFields, type UserView, versionOfUser } from '../../access/people/users.ts';
import { versionOf } from '../../access/versions.ts';
import { SpaceRole } from '../../db/generated/enums.ts';
import { isJsonObject } from '../../json.ts';
import { name, oneOf, pathName, text, time, version } from './fields.ts';

export const email = z.string().pipe(emailSchema);
export const password = z.string().max(1000).meta({ format: 'password' });
export const shownSpaceRole = z.enum(Object.values(SPACE_ROLE));
export const spaceRole = oneOf(Object.values(SPACE_ROLE)).transform(
  (shown) => Object.values(SpaceRole).find((role) => SPACE_ROLE[role] === shown) ?? 'member',
);
const ACCOUNT_ROLES = ['Admin', 'Member'] as const;
export const shownAccountRole = z.enum(ACCOUNT_ROLES);

export const userChanges = z
  .object({
    first_name: name,
    last_name: name,
    account_role: oneOf(ACCOUNT_ROLES),
    password: password.describe("At least 12 characters. A new one ends the user's logins."),
  })
  .partial()
  .meta({ id: 'UserChanges', examples: [{ account_role: 'Admin' }] });

export const newUser = userChanges
  .extend({ email })
  .meta({ id: 'NewUser', examples: [{ email: 'dev@example.com', password: 'several unrelated words' }] });

export const userPatch = userChanges
  .extend({ first_name: name.nullish(), last_name: name.nullish() })
  .meta({ id: 'UserPatch', description: 'Null clears a name.', examples: [{ last_name: null }] });

export function readUser(body: z.infer<typeof userPatch>): UserFields {
  return {
    firstName: body.first_name,
    lastName: body.last_name,
    password: body.password,
    isAdmin: isAdminRole(body.account_role),
  };
}

export const userSchema = z
  .object({
    email: z.string(),
    first_name: z.string().nullable(),
    last_name: z.string().nullable(),
    account_role: shownAccountRole,
    groups: z.array(z.string()),
    join_date: time,
    has_password: z.boolean(),
    has_identity: z.boolean().describe('The user is linked to an account at an identity provider.'),
    version,
  })
  .meta({ id: 'User' });

export function presentUser(user: UserView): z.infer<typeof userSchema> {
  return {
    email: user.email,
    first_name: user.firstName,
    last_name: user.lastName,
    account_role: presentAccountRole(user),
    groups: user.memberships.map(({ group }) => group.name),
    join_date: user.createdAt.toISOString(),
    has_password: user.passwordHash !== null,
    has_identity: user.identities.length > 0,
    version: versionOfUser(user),
  };
}

const idpIdentifier = text(1000)
  .trim()
  .min(1, 'must not be empty')
  .describe('Users whose groups claim has this value join at each login, and leave once it does not.');

const groupFields = z
  .object({
    group_name: pathName,
    description: text(10_000),
    account_role: oneOf(ACCOUNT_ROLES),
    idp_identifier: idpIdentifier,
    users: z.array(email).max(10_000),
    space_roles: z.array(z.object({ space_name: name, space_role: spaceRole })).max(1000),
  })
  .partial();

export const groupChanges = z.preprocess(withGroupName, groupFields).meta({
  id: 'GroupChanges',
  description: "A list that is given replaces the group's.",
  examples: [{ users: [] }],
});

export const newGroup = z.preprocess(withGroupName, groupFields.extend({ group_name: pathName })).meta({
  id: 'NewGroup',
  examples: [{ group_name: 'finance', space_roles: [{ space_name: 'default', space_role: 'Space Member' }] }],
});

export const groupPatch = groupFields
  .extend({
    description: text(10_000).nullish(),
    idp_identifier: idpIdentifier.nullish(),
    add_users: groupFields.shape.users.describe('Joins these to the group, and keeps the others.'),
    remove_users: groupFields.shape.users,
  })
  .meta({
    id: 'GroupPatch',
    description:
      "Null clears the description or `idp_identifier`. `users` and `space_roles` replace the group's.",
    examples: [{ add_users: ['dev@example.com'] }],
  });

export function readGroup(body: z.infer<typeof groupPatch>): GroupFields {
  return {
    name: body.group_name,
    description: body.description,
    isAdmin: isAdminRole(body.account_role),
    idpIdentifier: body.idp_identifier,
    emails: body.users,
    joining: body.add_users,
    leaving: body.remove_users,
    roles: body.space_roles?.map(({ space_name: space, space_role: role }) => ({ space, role })),
  };
}

export const groupSchema = z
  .object({
    group_name: z.string(),
    name: z.string().describe('The same as group_name, also in a request.'),
    description: z.string().nullable(),
    account_role: shownAccountRole,
    idp_identifier: z.string().nullable(),
    users: z.array(z.string()),
    space_roles: z.array(z.object({ space_name: z.string(), space_role: shownSpaceRole })),
    version,
  })
  .meta({ id: 'Group' });

export function presentGroup(group: GroupView): z.infer<typeof groupSchema> {
  return {
    group_name: group.name,
    name: group.name,
    description: group.description,
    account_role: presentAccountRole(group),
    idp_identifier: group.idpIdentifier,
    users: group.memberships.map(({ user }) => user.email),
    space_roles: group.grants.map(({ space, role }) => ({
      space_name: space.name,
      space_role: SPACE_ROLE[role],
    })),
    version: versionOf(group),
  };
}

/** Torque's Terraform provider calls it `name`. */
function withGroupName(body: unknown): unknown {
  return isJsonObject(body) && 'name' in body ? { group_name: body.name, ...body } : body;
}

export function presentAccountRole({ isAdmin }: { isAdmin: boolean }): z.infer<typeof shownAccountRole> {
  return isAdmin ? 'Admin' : 'Member';
}

function isAdminRole(role: string | undefined): boolean | undefined {
  return role === undefined ? undefined : role === 'Admin';
}

export const issuedSchema = z
  .object({
    id: z.string(),
    access_token: z.string().describe('Shown only this once.'),
    token_type: z.literal('Bearer'),
    expires_in: z.number().int().describe('Seconds.'),
  })
  .meta({ id: 'IssuedToken' });

export function presentIssued({ id, token, expiresAt }: Issued): z.infer<typeof issuedSchema> {
  return {
    id,
    access_token: token,
    token_type: 'Bearer',
    expires_in: Math.round((expiresAt.getTime() - Date.now()) / 1000),
  };
}
