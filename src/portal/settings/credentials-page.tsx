import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccess } from '../session/use-access.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Table } from '../ui/table.tsx';
import { AddCredential, ChangeCredential } from './credential-dialogs.tsx';
import { useCredentials } from './queries.ts';
import { useLevel } from './use-level.tsx';

export function CredentialsPage(): ReactNode {
  const { isSpaceAdmin } = useAccess();
  const [level, levelSwitch] = useLevel();
  const credentials = useCredentials(level);
  return (
    <>
      <PageHead
        title="Credentials"
        about="Keys that grains and repositories use. A secret is never shown again."
      >
        {levelSwitch}
        {isSpaceAdmin && <AddCredential level={level} />}
      </PageHead>
      <Loaded query={credentials}>
        {(list) => (
          <div className="card">
            {list.length === 0 ? (
              <Empty icon={KeyRound} title="No credentials yet">
                <p>
                  A grain gets those that it names under <code>authentication</code>.
                </p>
              </Empty>
            ) : (
              <Table
                label="Credentials"
                columns={['Name', 'Type', 'Description', ...(level.inAccount ? ['Spaces'] : []), 'Actions']}
              >
                {list.map((credential) => (
                  <tr key={credential.name}>
                    <th scope="row">{credential.name}</th>
                    <td>
                      <span className="tag">{credential.cloud_type}</span>
                    </td>
                    <td className="muted wraps">{credential.description}</td>
                    {level.inAccount && (
                      <td>
                        {credential.all_spaces_allowed
                          ? 'All'
                          : credential.allowed_space_names.join(', ') || 'None'}
                      </td>
                    )}
                    <td className="actions">
                      {isSpaceAdmin && <ChangeCredential level={level} credential={credential} />}
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
