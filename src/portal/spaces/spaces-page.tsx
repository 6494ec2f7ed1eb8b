import { Boxes } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';

export function AccountSpacesPage(): ReactNode {
  const list = usePagedList(['spaces'], (query) => api().GET('/api/spaces', { params: { query } }));
  return (
    <>
      <PageHead title="Spaces" about="A space holds a team's repositories, settings and environments.">
        <AddButton
          noun="space"
          action={({ name = '', fallback_agent }) =>
            api().POST('/api/spaces', { body: { name, fallback_agent } })
          }
        >
          <Fields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="spaces"
        columns={['Name', 'Fallback agent', 'Actions']}
        empty={
          <Empty icon={Boxes} title="No spaces yet">
            <p>Add one to connect a repository and launch from it.</p>
          </Empty>
        }
      >
        {(space) => <Row key={space.name} space={space} />}
      </PagedTable>
    </>
  );
}

function Row({ space }: { space: Schemas['Space'] }): ReactNode {
  const path = { space: space.name };
  return (
    <tr>
      <th scope="row">
        <Link className="link" to={pathTo(space.name)}>
          {space.name}
        </Link>
      </th>
      <td className="muted">{space.fallback_agent ?? 'None'}</td>
      <td className="actions">
        <Link className="button borderless" to={pathTo(space.name, 'members')}>
          Members
        </Link>
        <EditButton
          item={space}
          title={`Edit ${space.name}`}
          save={({ changed: { name, fallback_agent }, headers }) =>
            api().PATCH('/api/spaces/{space}', {
              params: { path },
              headers,
              body: { name, fallback_agent: clearing(fallback_agent) },
            })
          }
        >
          {(opened) => <Fields space={opened} />}
        </EditButton>
        <DeleteButton
          name={space.name}
          dependents={() => api().GET('/api/spaces/{space}/dependents', { params: { path } })}
          remove={(force) => api().DELETE('/api/spaces/{space}', { params: { path, query: { force } } })}
        />
      </td>
    </tr>
  );
}

function Fields({ space }: { space?: Schemas['Space'] }): ReactNode {
  return (
    <>
      <TextField
        label="Name"
        name="name"
        required
        defaultValue={space?.name}
        hint={space && 'Links and scripts that have the old name stop working.'}
      />
      <TextField
        label="Fallback agent"
        note="Optional"
        name="fallback_agent"
        defaultValue={space?.fallback_agent ?? ''}
        hint="It runs the grains that name an agent which has never connected. Without one, such a launch is refused."
      />
    </>
  );
}
