import { type ReactNode, useState } from 'react';
import { useAccess } from '../session/access.ts';
import type { FormValues } from '../ui/form-values.ts';
import { ChoicesField, readChoices } from './fields.tsx';

/** Which spaces may use one of the account's credentials or agents. */
interface Allowance {
  all_spaces_allowed: boolean;
  allowed_space_names: string[];
}

export function AllowanceFields({ initial }: { initial?: Allowance }): ReactNode {
  const spaces = useAccess().caller.space_roles;
  const [isForAll, setIsForAll] = useState(initial?.all_spaces_allowed ?? false);
  return (
    <>
      <label className="check">
        <input
          type="checkbox"
          name="all_spaces_allowed"
          checked={isForAll}
          onChange={({ target }) => setIsForAll(target.checked)}
        />
        Every space may use it, also those that are added later
      </label>
      {!isForAll && (
        <ChoicesField
          label="Spaces that may use it"
          name="allowed_space_names"
          options={spaces.map(({ space_name }) => [space_name, space_name])}
          initial={initial?.allowed_space_names ?? []}
        />
      )}
    </>
  );
}

export function readAllowance(values: FormValues): Allowance {
  return {
    all_spaces_allowed: values.all_spaces_allowed === 'on',
    allowed_space_names: readChoices(values.allowed_space_names),
  };
}

export function describeAllowance({ all_spaces_allowed, allowed_space_names }: Allowance): string {
  return all_spaces_allowed ? 'Every space' : allowed_space_names.join(', ') || 'No space';
}
