import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Problems } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Status } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import { useAgents } from './queries.ts';

const ISOLATION = {
  namespaces: 'Namespaces',
  landlock: 'Landlock',
  none: 'None: admins only',
  off: 'Off',
  pod: 'Pods',
};

export function AgentsPage(): ReactNode {
  const agents = useAgents(useAccess().space);
  return (
    <>
      <PageHead
        title="Agents"
        about={
          <>
            Where grains run. Start another with <code>grainyard agent</code>.
          </>
        }
      />
      <Loaded query={agents}>
        {(list) =>
          list.length === 0 ? (
            <Empty icon={Server} title="No agent serves this space">
              <p>Runs wait until one connects.</p>
            </Empty>
          ) : (
            list.map((agent) => <Agent key={agent.name} agent={agent} />)
          )
        }
      </Loaded>
    </>
  );
}

function Agent({ agent }: { agent: Schemas['Agent'] }): ReactNode {
  return (
    <Card
      title={agent.name}
      badge={<Status state={agent.status} />}
      tools={
        <span className="muted small">
          Seen <When time={agent.last_keep_alive} />
        </span>
      }
    >
      <Problems tone="warn" problems={agent.errors} />
      {agent.processes.length === 0 ? (
        <p className="card-body muted">No process is connected under this name.</p>
      ) : (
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
      )}
    </Card>
  );
}
