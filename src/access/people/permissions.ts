import type { SpaceRole } from '../../db/generated/enums.ts';
import { Refusal } from '../../problem.ts';
import { type Caller, hasRole } from './caller.ts';

/** What a request is about. */
export interface AccessTarget {
  spaceId?: number;
  /** What the caller is to its environment. */
  relationship?: Relationship;
}

/** A workflow's run has as a `viewer` each owner and collaborator of the environment that it is bound to. */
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

const tiedOrFrom =
  (ties: Relationship[], least: SpaceRole) =>
  (caller: Caller, place: AccessTarget): boolean =>
    from(ties.includes(place.relationship ?? 'none') ? 'member' : least)(caller, place);

export const RULES = {
  signed_in: { holders: 'anyone with a token', allows: () => true },
  person: {
    holders: "anyone who has logged in, and not for a space's token",
    allows: ({ token }) => token?.isForOneSpace !== true,
  },
  member: { holders: "the space's members", allows: from('member') },
  developer: { holders: "the space's developers and admins", allows: from('developer') },
  space_admin: { holders: "the space's admins", allows: from('space_admin') },
  account_admin: { holders: 'account admins', allows: ({ isAdmin }) => isAdmin },
  viewer: {
    holders: "the environment's owner, collaborators and approvers, and the space's developers and admins",
    allows: tiedOrFrom(['owner', 'collaborator', 'approver', 'viewer'], 'developer'),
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
    hint: caller.token?.isForOneSpace
      ? `This token opens one space, with the role that ${caller.email} has there.`
      : `You are ${caller.email}. An admin can change your role.`,
  });
}
