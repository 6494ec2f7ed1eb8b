import { Ticket } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { When } from '../ui/time.tsx';
import { CreateToken } from './create-token.tsx';

export function TokensPage(): ReactNode {
  const { space } = useAccess();
  const list = usePagedList(['tokens', space], (query) =>
    api().GET('/api/long-token/{space}/longtokens', { params: { path: { space }, query } }),
  );
  return (
    <>
      <PageHead
        title="Tokens"
        about="For scripts and pipelines. A token opens this space only, with its user's role."
      >
        <CreateToken />
      </PageHead>
      <PagedTable
        list={list}
        noun="tokens"
        columns={['Title', 'User', 'Created', 'Expires', 'Actions']}
        empty={
          <Empty icon={Ticket} title="No tokens yet">
            <p>Create one to launch from curl, the command line or CI.</p>
          </Empty>
        }
      >
        {(token) => <Row key={token.id} space={space} token={token} />}
      </PagedTable>
    </>
  );
}

function Row({ space, token }: { space: string; token: Schemas['Token'] }): ReactNode {
  const params = { path: { space, token: token.id } };
  return (
    <tr>
      <th scope="row">
        {token.title}
        {token.pipeline !== undefined && (
          <p className="detail">
            Limited to the pipeline {token.pipeline}
            {token.blueprints?.length ? `, and to ${token.blueprints.join(', ')}` : ''}
          </p>
        )}
      </th>
      <td className="muted">{token.user}</td>
      <td className="muted">
        <When time={token.created_at} />
      </td>
      <td className="muted">
        <When time={token.expires_at} />
      </td>
      <td className="actions">
        <EditButton
          item={token}
          label="Rename"
          title={`Rename ${token.title}`}
          save={({ values: { title = '' } }) =>
            api().PATCH('/api/long-token/{space}/{token}', { params, body: { title } })
          }
        >
          {({ title }) => <TextField label="Title" name="title" required defaultValue={title} />}
        </EditButton>
        <DialogButton
          verb="Revoke"
          look="borderless"
          destroys
          title={`Revoke ${token.title}?`}
          action={() => api().DELETE('/api/long-token/{space}/{token}', { params })}
        >
          <p>Whatever uses it is refused from now on.</p>
        </DialogButton>
      </td>
    </tr>
  );
}
