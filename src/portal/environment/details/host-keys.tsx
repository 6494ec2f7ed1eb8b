import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { api } from '../../session/session.ts';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Moment } from '../../ui/time.tsx';
import { useEnvironmentRef } from '../queries.ts';
import { PagedCard } from './paged-card.tsx';

export function HostKeys(): ReactNode {
  const { isDeveloper } = useAccess();
  const path = useEnvironmentRef();
  return (
    <PagedCard
      title="Host keys"
      columns={['Host', 'Fingerprint', 'First seen', 'Actions']}
      empty="Ansible has reached no host over SSH."
      read={async (query) =>
        (
          await unwrap(
            api().GET('/api/spaces/{space}/environments/{id}/host_keys', { params: { path, query } }),
          )
        ).host_keys
      }
    >
      {({ host, type, fingerprint, first_seen }) => (
        <tr key={`${host} ${fingerprint}`}>
          <th scope="row">{host}</th>
          <td className="wraps">
            <code>{fingerprint}</code>
            <p className="detail">{type}</p>
          </td>
          <td className="muted">
            <Moment time={first_seen} />
          </td>
          <td>
            {isDeveloper && (
              <DialogButton
                verb="Forget"
                destroys
                title={`Forget the keys of ${host}?`}
                action={() =>
                  api().DELETE('/api/spaces/{space}/environments/{id}/host_keys/{host}', {
                    params: { path: { ...path, host } },
                  })
                }
              >
                <p>
                  The next run trusts whatever key the host shows. Do this only if you know why its key has
                  changed.
                </p>
              </DialogButton>
            )}
          </td>
        </tr>
      )}
    </PagedCard>
  );
}
