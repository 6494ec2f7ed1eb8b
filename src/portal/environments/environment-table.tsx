import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { describeLabel } from '../environment/details/labels.tsx';
import { DriftStatus } from '../environment/drift/grain-drift.tsx';
import { useAccess } from '../session/access.ts';
import { pathTo } from '../shell/paths.ts';
import { Status } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';

export function EnvironmentTable({
  environments,
}: {
  environments: Omit<Schemas['EnvironmentListItem'], 'cost'>[];
}): ReactNode {
  const { space } = useAccess();
  return (
    <Table label="Environments" columns={['Name', 'Status', 'Blueprint', 'Owner', 'Launched', 'End']}>
      {environments.map(
        ({
          id,
          owner,
          attention,
          termination_protection_enabled: isProtected,
          details: { definition, computed_status, state },
        }) => {
          const end = state.execution.end_time ?? state.execution.retention.time;
          return (
            <tr key={id}>
              <th scope="row">
                <Link to={pathTo(space, 'environments', id)}>{definition.metadata.name}</Link>
                {definition.labels.length > 0 && (
                  <p className="detail">{definition.labels.map(describeLabel).join(', ')}</p>
                )}
              </th>
              <td>
                <Status state={computed_status} />{' '}
                {(state.drift.deployment.status ?? 'clean') !== 'clean' && (
                  <DriftStatus status={state.drift.deployment.status} />
                )}
              </td>
              <td>
                {definition.metadata.blueprint_name}{' '}
                {state.drift.asset.detected && <span className="tag">update available</span>}
              </td>
              <td className="muted">{owner.email}</td>
              <td className="muted">
                <When time={state.execution.start_time} />
              </td>
              <td className="muted">
                {attention ? (
                  'Someone must end it'
                ) : computed_status === 'Terminating' ? (
                  'Now'
                ) : end ? (
                  <When time={end} />
                ) : (
                  'Not scheduled'
                )}{' '}
                {isProtected && <span className="tag">protected</span>}
              </td>
            </tr>
          );
        },
      )}
    </Table>
  );
}
