import { Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { PagedList, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { useAgents } from '../settings/queries.ts';
import { accountPathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { Notice } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { AgentCard } from './agent-card.tsx';
import { pathToRuns } from './runs.tsx';

export function AgentsPage(): ReactNode {
  const { space, isAccountAdmin } = useAccess();
  const list = usePagedList(
    ['agents', space],
    (query) => api().GET('/api/spaces/{space}/agents', { params: { path: { space }, query } }),
    5000,
  );
  const names = useAgents(space).data?.map(({ name }) => name);
  return (
    <>
      <PageHead
        title="Agents"
        about="Where this space's grains run. Account admins add agents, and choose which spaces may use each."
      >
        <Link className="button" to={pathToRuns(space)}>
          All runs
        </Link>
        {isAccountAdmin && (
          <Link className="button" to={accountPathTo('agents')}>
            Manage agents
          </Link>
        )}
      </PageHead>
      {names && names.length > 0 && !names.includes('default') && (
        <Notice tone="warn">
          <p>
            The agent <code>default</code> does not serve this space. Each grain must name one of the agents
            below in <code>spec.agent.name</code>.
          </p>
        </Notice>
      )}
      <PagedList
        list={list}
        noun="agents"
        empty={
          <Empty icon={Server} title="No agent serves this space">
            <p>Nothing can run here until an account admin allows an agent for this space, or adds one.</p>
          </Empty>
        }
      >
        {(agents) => agents.map((agent) => <AgentCard key={agent.name} agent={agent} />)}
      </PagedList>
    </>
  );
}
