import { Scale } from 'lucide-react';
import type { ReactNode } from 'react';
import { AddButton } from '../records/add-button.tsx';
import { type Edit, EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { Commit } from '../ui/commit.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import {
  DataField,
  FileFields,
  type Policy,
  readData,
  readFile,
  readSettings,
  SettingsFields,
} from './fields.tsx';

export function PoliciesPage(): ReactNode {
  const list = usePagedList(['policies'], (query) => api().GET('/api/policies', { params: { query } }));
  const add = (values: FormValues): Promise<unknown> =>
    api().POST('/api/policies', {
      body: { ...readSettings(values), ...readFile(values), name: values.name ?? '' },
    });
  return (
    <>
      <PageHead
        title="Policies"
        about="A policy is a Rego file at one commit. It can refuse a request, or send it for approval."
      >
        <AddButton noun="policy" action={add}>
          <TextField label="Name" name="name" required />
          <FileFields />
          <SettingsFields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="policies"
        columns={['Name', 'File', 'Binds', 'Actions']}
        empty={
          <Empty icon={Scale} title="No policies yet">
            <p>Commit a Rego file to a connected repository, and add it here.</p>
          </Empty>
        }
      >
        {(policy) => <Row key={policy.name} policy={policy} />}
      </PagedTable>
    </>
  );
}

function Row({ policy }: { policy: Policy }): ReactNode {
  const { name, space_name: space, spaces, missing_data: missing } = policy;
  const params = { path: { name } };
  const save = ({ changed, headers }: Edit<Policy>): Promise<unknown> =>
    api().PATCH('/api/policies/{name}', {
      params,
      headers,
      body: { ...readSettings(changed), name: changed.name },
    });
  const bound = spaces === null ? 'Every space' : spaces.join(', ') || 'No space';
  return (
    <tr>
      <th scope="row">
        {name}
        <p className="detail">{policy.package_name}</p>
      </th>
      <td className="wraps">
        {policy.path} at <Commit id={policy.commit} />
        <p className="detail">
          {policy.repository_name}, {space === null ? 'which has been disconnected' : `in ${space}`}
        </p>
        {missing.length > 0 && (
          <p className="field-error small">It reads {missing.join(', ')}, which its data lacks.</p>
        )}
      </td>
      <td className="muted wraps">{policy.is_enabled ? bound : 'Disabled'}</td>
      <td className="actions">
        <EditButton item={policy} title={`Edit ${name}`} save={save}>
          {(opened) => (
            <>
              <TextField label="Name" name="name" required defaultValue={opened.name} />
              <SettingsFields policy={opened} />
            </>
          )}
        </EditButton>
        <UpdateButton policy={policy} />
        <DialogButton
          verb="Delete"
          look="borderless"
          destroys
          title={`Delete ${name}?`}
          action={() => api().DELETE('/api/policies/{name}', { params })}
        >
          <p>It stops binding at once. The approvals that it has asked for stay open.</p>
        </DialogButton>
      </td>
    </tr>
  );
}

function UpdateButton({ policy }: { policy: Policy }): ReactNode {
  return (
    <DialogButton
      label="Update Rego"
      verb="Update"
      look="borderless"
      title={`Pin ${policy.name} to another commit`}
      action={(values, { initial }) =>
        api().POST('/api/policies/{name}/update', {
          params: { path: { name: policy.name } },
          body: {
            ...readFile(values),
            data: values.data === initial.data ? undefined : readData(values.data),
          },
        })
      }
    >
      <pre className="code" role="group" aria-label="The file as it is pinned now" tabIndex={0}>
        {policy.source}
      </pre>
      <FileFields policy={policy} />
      <DataField policy={policy} />
    </DialogButton>
  );
}
