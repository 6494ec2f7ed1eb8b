import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { describeAllowance } from '../records/allowance.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { allowanceOf, InputSourceFields, readInputSource } from './input-source-fields.tsx';

export function InputSourcesPage(): ReactNode {
  const list = usePagedList(['input sources'], (query) =>
    api().GET('/api/input_sources', { params: { query } }),
  );
  return (
    <>
      <PageHead
        title="Input sources"
        about="HTTP servers that list the choices of a blueprint's input. A private host must be among the allowed targets."
      >
        <AddButton
          noun="input source"
          action={(values) => api().POST('/api/input_sources', { body: readInputSource(values) })}
        >
          <InputSourceFields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="input sources"
        columns={['Name', 'Address', 'Spaces', 'Actions']}
        empty={
          <Empty icon={ListChecks} title="No input sources yet">
            <p>Add one to offer choices from another system, such as its regions or its releases.</p>
          </Empty>
        }
      >
        {(source) => <Row key={source.name} source={source} />}
      </PagedTable>
    </>
  );
}

function Row({ source }: { source: Schemas['InputSource'] }): ReactNode {
  const { name, description, details } = source;
  const params = { path: { name } };
  return (
    <tr>
      <th scope="row">
        {name}
        <p className="detail">{description}</p>
      </th>
      <td className="wraps">
        {details.url}/{details.path.value.replace(/^\//, '')}
      </td>
      <td className="muted wraps">{describeAllowance(allowanceOf(source))}</td>
      <td className="actions">
        <EditButton
          item={source}
          title={`Edit ${name}`}
          save={({ values, headers }) =>
            api().PUT('/api/input_sources/{name}', { params, headers, body: readInputSource(values) })
          }
        >
          {(opened) => <InputSourceFields source={opened} />}
        </EditButton>
        <DialogButton
          verb="Delete"
          look="borderless"
          destroys
          title={`Delete ${name}?`}
          action={() => api().DELETE('/api/input_sources/{name}', { params })}
        >
          <p>Inputs that use it then take only their default. Live environments keep their values.</p>
        </DialogButton>
      </td>
    </tr>
  );
}
