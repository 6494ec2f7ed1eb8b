import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { SelectField } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { accountPathTo } from '../shell/paths.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import { PasswordField, SPACE_ROLES, type SpaceRole } from './fields.tsx';

const MEMBERS = '/api/spaces/{space}/users';

export function MembersPage(): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const list = usePagedList(['members', space], (query) =>
    api().GET(MEMBERS, { params: { path: { space }, query } }),
  );
  return (
    <>
      <PageHead
        title="Members"
        about="Who has a role in this space. Someone with several has the highest, and account admins need none."
      >
        {isSpaceAdmin && <AddMember />}
      </PageHead>
      <PagedTable
        list={list}
        noun="members"
        columns={['User', 'Role', 'Through', 'Actions']}
        empty={
          <Empty icon={Users} title="No members yet">
            <p>Only account admins can open this space.</p>
          </Empty>
        }
      >
        {(member) => (
          <tr key={`${member.email} ${member.group ?? ''} ${String(member.from_provider)}`}>
            <th scope="row">{member.email}</th>
            <td>{member.space_role}</td>
            <td className="muted">{describeSource(member)}</td>
            <td className="actions">
              {isSpaceAdmin && !member.from_provider && <Actions member={member} />}
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

export function AddMember(): ReactNode {
  const { space, isAccountAdmin } = useAccess();
  async function add({ email = '', password, space_role }: FormValues): Promise<void> {
    if (password) await api().POST('/api/accounts/users', { body: { email, password } });
    await grant(space, email, space_role);
  }
  return (
    <AddButton noun="member" action={add}>
      <TextField label="Email" name="email" required inputMode="email" />
      <SelectField label="Role" name="space_role" options={SPACE_ROLES} />
      {isAccountAdmin && (
        <PasswordField
          note="Only for someone who is no user yet"
          hint={`At least 12 characters. No email is sent: give them the password and the address ${location.origin}.`}
        />
      )}
    </AddButton>
  );
}

function describeSource({ group, from_provider }: Schemas['SpaceMember']): string {
  if (from_provider) return 'The identity provider';
  return group === null ? 'Their own role' : `The group ${group}`;
}

function Actions({ member }: { member: Schemas['SpaceMember'] }): ReactNode {
  const { space, isAccountAdmin } = useAccess();
  const { email, group } = member;
  if (group !== null)
    return (
      isAccountAdmin && (
        <Link
          className="button borderless"
          to={`${accountPathTo('groups')}?search=${encodeURIComponent(group)}`}
        >
          Open the group
        </Link>
      )
    );
  return (
    <>
      <EditButton
        item={member}
        label="Change role"
        title={`Change the role of ${email}`}
        save={({ values }) => grant(space, email, values.space_role)}
      >
        {({ space_role }) => (
          <SelectField label="Role" name="space_role" options={SPACE_ROLES} initial={space_role} />
        )}
      </EditButton>
      <DialogButton
        verb="Remove"
        look="borderless"
        destroys
        title={`Remove ${email} from ${space}?`}
        action={() => api().DELETE(`${MEMBERS}/{email}`, { params: { path: { space, email } } })}
      >
        <p>
          Unless a group gives them a role, they can no longer open this space, and their tokens for it are
          refused. Their environments go on.
        </p>
      </DialogButton>
    </>
  );
}

function grant(space: string, email: string, role: string | undefined): Promise<unknown> {
  return api().POST(MEMBERS, { params: { path: { space } }, body: { email, space_role: role as SpaceRole } });
}
