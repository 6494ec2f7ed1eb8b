import { useQuery } from '@tanstack/react-query';
import { Ticket } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import { CreateToken } from './create-token.tsx';

export function TokensPage(): ReactNode {
  const { space } = useAccess();
  const tokens = useQuery({
    queryKey: ['tokens', space],
    queryFn: () => unwrap(api().GET('/api/long-token/{space}/longtokens', { params: { path: { space } } })),
  });
  return (
    <>
      <PageHead
        title="Tokens"
        about="For scripts and pipelines. A token opens this space only, with its maker's role."
      >
        <CreateToken />
      </PageHead>
      <Loaded query={tokens}>
        {(list) => (
          <div className="card">
            {list.length === 0 ? (
              <Empty icon={Ticket} title="No tokens yet">
                <p>Create one to launch from curl, the command line or CI.</p>
              </Empty>
            ) : (
              <Table label="Tokens" columns={['Title', 'User', 'Created', 'Expires', 'Actions']}>
                {list.map((token) => (
                  <Row key={token.id} space={space} token={token} />
                ))}
              </Table>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Row({ space, token }: { space: string; token: Schemas['Token'] }): ReactNode {
  const params = { path: { space, token: token.id } };
  return (
    <tr>
      <th scope="row">{token.title}</th>
      <td className="muted">{token.user}</td>
      <td className="muted">
        <When time={token.created_at} />
      </td>
      <td className="muted">
        <When time={token.expires_at} />
      </td>
      <td className="actions">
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
