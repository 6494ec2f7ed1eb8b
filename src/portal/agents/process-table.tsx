import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Status } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';

const ISOLATION = {
  namespaces: 'Namespaces',
  landlock: 'Landlock',
  none: 'None: admins only',
  off: 'Off',
  pod: 'Pods',
};

export function ProcessTable({ agent }: { agent: Schemas['Agent'] }): ReactNode {
  return (
    <Table
      label={`Processes of ${agent.name}`}
      columns={['Host', 'Busy slots', 'Isolation', 'Tools', 'Version', 'Started']}
    >
      {agent.processes.map((process) => (
        <tr key={process.id}>
          <th scope="row">
            {process.host} {process.draining && <Status state="draining" />}
            <p className="detail">process {process.pid}</p>
          </th>
          <td>
            {process.busy_slots} of {process.slots}
          </td>
          <td>{ISOLATION[process.isolation]}</td>
          <td>
            <div className="row tight">
              {process.tools.map(({ name, version, path }) => (
                <span key={name + path} className="tag" title={path}>
                  {name} {version}
                </span>
              ))}
            </div>
          </td>
          <td className="muted">{process.version}</td>
          <td className="muted">
            <When time={process.started_at} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
