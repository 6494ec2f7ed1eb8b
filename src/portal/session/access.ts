import { createContext, use } from 'react';
import { useParams } from 'react-router';
import type { Environment, Schemas } from '../../client/index.ts';

/** What the portal offers. The server has the last word on each request. */
export interface Access {
  /** Empty on the account's pages. */
  space: string;
  inAccount: boolean;
  caller: Schemas['Caller'];
  role: string | undefined;
  /** They have a role that may change something, which a Space Viewer's may not. */
  isMember: boolean;
  isDeveloper: boolean;
  isSpaceAdmin: boolean;
  isAccountAdmin: boolean;
}

export type Right = 'isDeveloper' | 'isSpaceAdmin' | 'isAccountAdmin';

export const CallerContext = createContext<Schemas['Caller'] | undefined>(undefined);

/** The caller, in the space that the address names. */
export function useAccess(): Access {
  const caller = use(CallerContext);
  const { space = '' } = useParams();
  if (!caller) throw new Error('useAccess is for pages behind the Gate.');
  return accessIn(caller, space);
}

function accessIn(caller: Schemas['Caller'], space: string): Access {
  const role = caller.space_roles.find(({ space_name }) => space_name === space)?.space_role;
  return {
    space,
    inAccount: space === '',
    caller,
    role,
    isMember: role !== undefined && role !== 'Space Viewer',
    isDeveloper: role === 'Space Developer' || role === 'Space Admin',
    isSpaceAdmin: role === 'Space Admin',
    isAccountAdmin: caller.account_role === 'Admin',
  };
}

export function mayDecide(access: Access, environment: Environment, approval: Schemas['Approval']): boolean {
  const { run, grain, policy, users, groups } = approval;
  if (!access.isMember) return false;
  // A plan, or the review of a whole update.
  if (policy === null && (run !== null || grain === ''))
    return access.isDeveloper || environment.permissions.own;
  if (users.length + groups.length === 0) return access.isSpaceAdmin;
  return (
    access.isAccountAdmin ||
    users.includes(access.caller.email) ||
    groups.some((group) => access.caller.groups.includes(group))
  );
}

/** Whoever may decide it may always deny it. */
export function isBarred({ caller }: Access, { barred_users: barred }: Schemas['Approval']): boolean {
  return barred !== undefined && (barred.includes(caller.email) || caller.email.endsWith('.service.invalid'));
}
