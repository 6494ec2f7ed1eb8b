import { SpaceRole } from '../../db/generated/enums.ts';
import { emailSchema } from '../people/users.ts';

type Claims = Record<string, unknown>;

/** What the provider says of someone who has signed in. */
export interface Profile {
  issuer: string;
  subject: string;
  /** Only an address that the provider has verified. */
  email?: string;
  firstName?: string;
  lastName?: string;
  groups: string[];
  /** The provider left the groups out, because there are too many for a token. */
  hasTooManyGroups: boolean;
  /** By the space's name. */
  roles: Map<string, SpaceRole>;
}

/** The ID token outranks the UserInfo reply. A claim that is missing, or has another shape, grants nothing. */
export function readProfile(
  idToken: Claims & { iss: string; sub: string },
  userInfo: Claims,
  groupsClaim: string,
): Profile {
  const claims = { ...userInfo, ...idToken };
  const groups = [claims[groupsClaim]].flat().filter(isText);
  const { hasgroups, _claim_names: elsewhere }: Claims = claims;
  const { given_name, family_name, space_name, space_role }: Claims = claims;
  return {
    issuer: idToken.iss,
    subject: idToken.sub,
    email: verifiedEmailIn(idToken) ?? verifiedEmailIn(userInfo),
    firstName: nameFrom(given_name),
    lastName: nameFrom(family_name),
    groups,
    hasTooManyGroups: groups.length === 0 && (Boolean(hasgroups) || groupsClaim in Object(elsewhere)),
    roles: pairRoles(listFrom(space_name), listFrom(space_role)),
  };
}

/** Entra ID has `xms_edov` in place of `email_verified`, and some providers send a boolean as text. */
function verifiedEmailIn({ email, email_verified, xms_edov }: Claims): string | undefined {
  const flag = email_verified ?? xms_edov;
  if ((flag !== true && flag !== 'true') || !isText(email)) return undefined;
  // The Kelvin sign's lower case is a plain "k", which would make this someone else's address.
  return /[\u212A\u212B\u2126]/.test(email) ? undefined : emailSchema.safeParse(email).data;
}

/** Torque's rules: one role serves all spaces, a space's first valid role wins, and one with none gets Space Member. */
function pairRoles(spaces: string[], names: string[]): Map<string, SpaceRole> {
  const valid = new Map<string, SpaceRole | undefined>();
  for (const [index, space] of spaces.entries())
    valid.set(space, valid.get(space) ?? roleNamed(names[names.length === 1 ? 0 : index]));
  return new Map([...valid].map(([space, role]) => [space, role ?? 'member']));
}

function roleNamed(name = ''): SpaceRole | undefined {
  return Object.values(SpaceRole).find(
    (role) => name.toLowerCase() === `space ${role.replace('space_', '')}`,
  );
}

/** An unusable item keeps its position, so that the roles after it stay with their spaces. */
function listFrom(claim: unknown): string[] {
  return [claim ?? []]
    .flat()
    .flatMap((item) => (isText(item) ? item : '').split(',').map((part) => part.trim()));
}

function nameFrom(claim: unknown): string | undefined {
  return isText(claim) ? claim.slice(0, 200).toWellFormed() : undefined;
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '' && !/\p{Cc}/u.test(value) && value.isWellFormed();
}
