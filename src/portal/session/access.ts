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
    isDeveloper: role === 'Space Developer' || role === 'Space Admin',
    isSpaceAdmin: role === 'Space Admin',
    isAccountAdmin: caller.account_role === 'Admin',
  };
}

export function mayOperate(access: Access, environment: Environment): boolean {
  const { collaborators, all_space_members } = environment.collaborators_info;
  return (
    access.isDeveloper ||
    all_space_members ||
    owns(access, environment) ||
    collaborators.some(({ email }) => email.toLowerCase() === access.caller.email)
  );
}

export function isOwnerOrAdmin(access: Access, environment: Environment): boolean {
  return access.isSpaceAdmin || owns(access, environment);
}

export function mayDecide(access: Access, environment: Environment, approval: Schemas['Approval']): boolean {
  const { run, grain, users, groups } = approval;
  // A plan, or the review of a whole update.
  if (run !== null || grain === '') return access.isDeveloper || owns(access, environment);
  if (users.length + groups.length === 0) return access.isSpaceAdmin;
  return (
    access.isAccountAdmin ||
    users.includes(access.caller.email) ||
    groups.some((group) => access.caller.groups.includes(group))
  );
}

function owns({ caller }: Access, { owner, initiator }: Environment): boolean {
  return [owner.email.toLowerCase(), initiator.email].includes(caller.email);
}
