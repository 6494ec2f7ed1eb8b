import type { ComponentProps, ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { SelectField } from '../records/fields.tsx';
import { TextField } from '../ui/field.tsx';

export type SpaceRole = Schemas['SpaceMember']['space_role'];
export type AccountRole = Schemas['User']['account_role'];

export const SPACE_ROLES: Record<SpaceRole, string> = {
  'Space Member': 'Member: launches published blueprints',
  'Space Developer': 'Developer: launches and operates anything',
  'Space Admin': 'Admin: also manages people and settings',
  'Space Viewer': 'Viewer: sees every environment, and changes nothing',
};

export function AccountRoleField({ initial }: { initial?: AccountRole }): ReactNode {
  const options = {
    Member: 'Member: has only the roles given in spaces',
    Admin: 'Admin: may do everything, in every space',
  };
  return <SelectField label="Account role" name="account_role" {...{ options, initial }} />;
}

export function PasswordField(props: Partial<ComponentProps<typeof TextField>>): ReactNode {
  return (
    <TextField
      label="Password"
      name="password"
      type="password"
      minLength={12}
      hint="At least 12 characters."
      {...props}
    />
  );
}
