import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { When } from '../ui/time.tsx';
import { type AccountRole, AccountRoleField, PasswordField } from './fields.tsx';

type User = Schemas['User'];

const USER = '/api/accounts/users/{email}';

export function UsersPage(): ReactNode {
  const list = usePagedList(['users'], (query) => api().GET('/api/accounts/users', { params: { query } }));
  return (
    <>
      <PageHead
        title="Users"
        about="Everyone who can sign in. A user gets into a space through its Members, or through a group."
      >
        <AddUser />
      </PageHead>
      <PagedTable
        list={list}
        noun="users"
        columns={['User', 'Role', 'Groups', 'Added', 'Actions']}
        empty={<Empty icon={Users} title="No users yet" />}
      >
        {(user) => <Row key={user.email} user={user} />}
      </PagedTable>
    </>
  );
}

export function AddUser({ role }: { role?: AccountRole }): ReactNode {
  return (
    <AddButton
      noun="user"
      action={({ email = '', ...more }) => api().POST('/api/accounts/users', { body: { email, ...more } })}
    >
      <TextField label="Email" name="email" required inputMode="email" />
      <PasswordField hint="At least 12 characters, or none for single sign-on. No email is sent, so pass it on yourself." />
      <NameFields />
      <AccountRoleField initial={role} />
    </AddButton>
  );
}

function Row({ user }: { user: User }): ReactNode {
  const { email } = user;
  const params = { path: { email } };
  function save({ changed, headers }: Edit<User>): Promise<unknown> {
    const body = {
      ...changed,
      first_name: clearing(changed.first_name),
      last_name: clearing(changed.last_name),
    };
    return api().PATCH(USER, { params, headers, body });
  }
  return (
    <tr>
      <th scope="row">
        {email} {user.has_identity && <span className="tag">single sign-on</span>}
        {!user.has_password && !user.has_identity && <span className="tag">no password</span>}
        <p className="detail">
          {user.first_name} {user.last_name}
        </p>
      </th>
      <td>{user.account_role}</td>
      <td className="muted wraps">{user.groups.join(', ')}</td>
      <td className="muted">
        <When time={user.join_date} />
      </td>
      <td className="actions">
        <EditButton item={user} title={`Edit ${email}`} save={save}>
          {(opened) => (
            <>
              <NameFields user={opened} />
              <AccountRoleField initial={opened.account_role} />
            </>
          )}
        </EditButton>
        <DialogButton
          verb="Reset password"
          look="borderless"
          title={`Reset the password of ${email}`}
          action={({ password }) => api().PATCH(USER, { params, body: { password } })}
          showResult={() => <p>{email} can sign in with the new password now.</p>}
        >
          <p>This ends their logins, and lifts a lockout. Their tokens keep working.</p>
          <PasswordField label="New password" required />
        </DialogButton>
        {user.has_identity && (
          <DialogButton
            verb="Unlink"
            look="borderless"
            title={`Unlink ${email} from the identity provider?`}
            action={() => api().DELETE(`${USER}/identity`, { params })}
          >
            <p>
              This ends their logins. The next person who signs in with this address, verified, becomes this
              user.
            </p>
          </DialogButton>
        )}
        <DeleteButton
          name={email}
          dependents={() => api().GET(`${USER}/dependents`, { params })}
          remove={() => api().DELETE(USER, { params })}
        />
      </td>
    </tr>
  );
}

function NameFields({ user }: { user?: User }): ReactNode {
  return (
    <div className="pair">
      <TextField label="First name" note="Optional" name="first_name" defaultValue={user?.first_name ?? ''} />
      <TextField label="Last name" note="Optional" name="last_name" defaultValue={user?.last_name ?? ''} />
    </div>
  );
}
