import type { SpaceRole } from '../../db/generated/enums.ts';
import { Refusal } from '../../problem.ts';
import { type Caller, hasRole, seesAllEnvironments } from './caller.ts';

/** What a request is about. */
export interface AccessTarget {
  spaceId?: number;
  /** What the caller is to its environment. */
  relationship?: Relationship;
}

/** A `viewer` is a read-only collaborator, or for a workflow's run an owner or collaborator of its bound environment. */
export type Relationship = 'owner' | 'collaborator' | 'approver' | 'viewer' | 'none';

interface Rule {
  /** Completes "It is for …". */
  holders: string;
  allows: (caller: Caller, place: AccessTarget) => boolean;
}

const from =
  (least: SpaceRole) =>
  (caller: Caller, { spaceId }: AccessTarget): boolean =>
    spaceId !== undefined && hasRole(caller, spaceId, least);

/** A role alone opens no environment to a limited token. */
const tiedOrFrom =
  (ties: Relationship[], least: SpaceRole) =>
  (caller: Caller, place: AccessTarget): boolean =>
    ties.includes(place.relationship ?? 'none')
      ? from('member')(caller, place)
      : !caller.limit && from(least)(caller, place);

const involved = tiedOrFrom(['owner', 'collaborator', 'approver', 'viewer'], 'developer');

function sees(caller: Caller, place: AccessTarget): boolean {
  const { spaceId, relationship = 'none' } = place;
  if (spaceId === undefined) return false;
  return (
    seesAllEnvironments(caller, spaceId) || (relationship !== 'none' && hasRole(caller, spaceId, 'viewer'))
  );
}

export const RULES = {
  signed_in: { holders: 'anyone with a token', allows: () => true },
  person: {
    holders: "anyone who has logged in, and not for a space's token",
    allows: ({ token }) => token?.isForOneSpace !== true,
  },
  reader: { holders: 'anyone with a role in the space', allows: from('viewer') },
  member: { holders: "the space's members, developers and admins", allows: from('member') },
  developer: { holders: "the space's developers and admins", allows: from('developer') },
  space_admin: { holders: "the space's admins", allows: from('space_admin') },
  account_admin: { holders: 'account admins', allows: ({ isAdmin }) => isAdmin },
  viewer: {
    holders:
      "the environment's owner, collaborators and approvers, and the space's viewers, developers and admins",
    allows: sees,
  },
  participant: {
    holders: "the environment's owner, collaborators and approvers, and the space's developers and admins",
    allows: involved,
  },
  operator: {
    holders: "the environment's owner and collaborators, and the space's developers and admins",
    allows: tiedOrFrom(['owner', 'collaborator'], 'developer'),
  },
  owner: {
    holders: "the environment's owner and the space's admins",
    allows: tiedOrFrom(['owner'], 'space_admin'),
  },
} satisfies Record<string, Rule>;

export type Permission = keyof typeof RULES;

export function may(caller: Caller, permission: Permission, place: AccessTarget): boolean {
  const rule: Rule = RULES[permission];
  return rule.allows(caller, place);
}

export function demand(caller: Caller, permission: Permission, place: AccessTarget, what?: string): void {
  if (!may(caller, permission, place)) throw forbidden(caller, permission, what);
}

/** `what` starts the sentence. */
export function forbidden(caller: Caller, permission: Permission, what = 'This'): Refusal {
  return new Refusal('forbidden', {
    code: 'permission_denied',
    message: `${what} is for ${RULES[permission].holders}.`,
    hint: describeRights(caller),
  });
}

/** For what a token's limit forbids, whatever its role. `what` completes "This limited token cannot …". */
export function beyondLimit(caller: Caller, what: string): Refusal {
  return new Refusal('forbidden', {
    code: 'token_limited',
    message: `This limited token cannot ${what}.`,
    hint: describeRights(caller),
  });
}

function describeRights({ email, token, limit, hasLapsedClaims }: Caller): string {
  if (hasLapsedClaims)
    return `This token has the groups and roles from single sign-on only for 12 hours after ${email} signs in. Sign in again, or use a service account's token.`;
  if (limit) {
    const blueprints =
      limit.blueprints.length > 0 ? ` and the blueprints ${limit.blueprints.join(', ')}` : '';
    return `This token of ${email} is limited to the environments of the pipeline "${limit.pipeline}"${blueprints}.`;
  }
  return token?.isForOneSpace
    ? `This token opens one space, with the role that ${email} has there.`
    : `You are ${email}. An admin can change your role, and a Space Viewer changes nothing.`;
}
