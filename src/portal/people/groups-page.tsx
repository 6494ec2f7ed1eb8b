import { Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { readItems, RowsField, SelectField } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import { type AccountRole, AccountRoleField, SPACE_ROLES, type SpaceRole } from './fields.tsx';

type Group = Schemas['Group'];

/** Before a space's name, in the name of the control for its role. */
const ROLE_IN = 'role in ';

export function GroupsPage(): ReactNode {
  const list = usePagedList(['groups'], (query) => api().GET('/api/groups', { params: { query } }));
  function add(values: FormValues): Promise<unknown> {
    const { group_name = '', description, idp_identifier, account_role, users } = values;
    const body = {
      group_name,
      description,
      idp_identifier,
      account_role: account_role as AccountRole,
      users: readItems(users),
      space_roles: readRoles(values),
    };
    return api().POST('/api/groups', { body });
  }
  return (
    <>
      <PageHead
        title="Groups"
        about="A group gives its users roles in spaces, and can be named as an approver."
      >
        <AddButton noun="group" action={add}>
          <Fields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="groups"
        columns={['Name', 'Users', 'Roles', 'Actions']}
        empty={
          <Empty icon={Users} title="No groups yet">
            <p>Add one to give a whole team its roles at once.</p>
          </Empty>
        }
      >
        {(group) => <Row key={group.name} group={group} />}
      </PagedTable>
    </>
  );
}

function Row({ group }: { group: Group }): ReactNode {
  const params = { path: { name: group.name } };
  function save({ opened, values, changed, headers }: Edit<Group>): Promise<unknown> {
    const body = {
      group_name: changed.group_name,
      description: clearing(changed.description),
      idp_identifier: clearing(changed.idp_identifier),
      account_role: changed.account_role as AccountRole | undefined,
      users: changed.users === undefined ? undefined : readItems(changed.users),
      space_roles: Object.keys(changed).some((name) => name.startsWith(ROLE_IN))
        ? [
            ...opened.space_roles.filter(({ space_name }) => !(ROLE_IN + space_name in values)),
            ...readRoles(values),
          ]
        : undefined,
    };
    return api().PATCH('/api/groups/{name}', { params, headers, body });
  }
  const roles = group.space_roles.map(({ space_name, space_role }) => `${space_role} in ${space_name}`);
  return (
    <tr>
      <th scope="row">
        {group.name}
        <p className="detail">{group.description}</p>
      </th>
      <td className="wraps">
        <span className="clamped">{group.users.join(', ') || 'None'}</span>
      </td>
      <td className="muted wraps">
        {group.account_role === 'Admin' ? 'Account admin' : roles.join(', ') || 'None'}
      </td>
      <td className="actions">
        <EditButton item={group} title={`Edit ${group.name}`} save={save}>
          {(opened) => <Fields group={opened} />}
        </EditButton>
        <DeleteButton
          name={group.name}
          dependents={() => api().GET('/api/groups/{name}/dependents', { params })}
          remove={() => api().DELETE('/api/groups/{name}', { params })}
        />
      </td>
    </tr>
  );
}

function Fields({ group }: { group?: Group }): ReactNode {
  const spaces = useAccess().caller.space_roles.map(({ space_name }) => space_name);
  return (
    <>
      <TextField label="Name" name="group_name" required defaultValue={group?.name} />
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={group?.description ?? ''}
      />
      <TextField
        label="Group at the identity provider"
        note="Optional"
        name="idp_identifier"
        defaultValue={group?.idp_identifier ?? ''}
        hint="As it appears in the groups claim. Its members join and leave this group when they sign in."
      />
      <RowsField
        label="Users"
        name="users"
        columns={['Email']}
        initial={group?.users.map((email) => [email]) ?? [['']]}
        hint="The email addresses of users who exist."
      />
      <AccountRoleField initial={group?.account_role} />
      {spaces.map((space) => (
        <SelectField
          key={space}
          label={`Role in ${space}`}
          name={ROLE_IN + space}
          options={{ '': 'None', ...SPACE_ROLES }}
          initial={group?.space_roles.find(({ space_name }) => space_name === space)?.space_role}
        />
      ))}
    </>
  );
}

function readRoles(values: FormValues): Group['space_roles'] {
  return Object.entries(values)
    .filter(([name, role]) => name.startsWith(ROLE_IN) && role)
    .map(([name, role]) => ({ space_name: name.slice(ROLE_IN.length), space_role: role as SpaceRole }));
}
