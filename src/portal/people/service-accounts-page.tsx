import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { SelectField } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { CreateToken } from '../settings/create-token.tsx';
import { pathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { SPACE_ROLES, type SpaceRole } from './fields.tsx';

const ACCOUNTS = '/api/spaces/{space}/service_accounts';

export function ServiceAccountsPage(): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const path = { space };
  const list = usePagedList(['service-accounts', space], (query) =>
    api().GET(ACCOUNTS, { params: { path, query } }),
  );
  return (
    <>
      <PageHead
        title="Service accounts"
        about="For pipelines. Each belongs to this space, has no login, and stays when people leave."
      >
        {isSpaceAdmin && (
          <AddButton
            noun="service account"
            action={({ name = '', space_role }) =>
              api().POST(ACCOUNTS, { params: { path }, body: { name, space_role: space_role as SpaceRole } })
            }
          >
            <TextField label="Name" name="name" required hint="Lower-case letters, digits, - and _." />
            <SelectField label="Role" name="space_role" options={SPACE_ROLES} />
          </AddButton>
        )}
      </PageHead>
      <PagedTable
        list={list}
        noun="service accounts"
        columns={['Name', 'Role', 'Actions']}
        empty={
          <Empty icon={Bot} title="No service accounts yet">
            <p>A pipeline that uses a person's token stops when that person is removed.</p>
          </Empty>
        }
      >
        {(account) => (
          <tr key={account.name}>
            <th scope="row">
              {account.name}
              <p className="detail">{account.email}</p>
            </th>
            <td>{account.space_role}</td>
            <td className="actions">{isSpaceAdmin && <Actions account={account} />}</td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

function Actions({ account }: { account: Schemas['ServiceAccount'] }): ReactNode {
  const { space } = useAccess();
  const { name, email } = account;
  const params = { path: { space, name } };
  return (
    <>
      <CreateToken account={name} />
      <Link
        className="button borderless"
        to={`${pathTo(space, 'tokens')}?search=${encodeURIComponent(email)}`}
      >
        Its tokens
      </Link>
      <EditButton
        item={account}
        label="Change role"
        title={`Change the role of ${name}`}
        save={({ values }) =>
          api().PATCH(`${ACCOUNTS}/{name}`, { params, body: { space_role: values.space_role as SpaceRole } })
        }
      >
        {({ space_role }) => (
          <SelectField label="Role" name="space_role" options={SPACE_ROLES} initial={space_role} />
        )}
      </EditButton>
      <DeleteButton
        name={name}
        dependents={() => api().GET(`${ACCOUNTS}/{name}/dependents`, { params })}
        remove={() => api().DELETE(`${ACCOUNTS}/{name}`, { params })}
      >
        <p>The workflows that it enabled and the environment files that it registered stop.</p>
      </DeleteButton>
    </>
  );
}
