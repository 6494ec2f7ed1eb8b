import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import type { Paging, Reply } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { accountPathTo, pathTo } from '../shell/paths.ts';
import { ProblemText } from '../ui/notice.tsx';
import { Status } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';

export const RUN_COLUMNS = ['Run', 'State', 'Since'];

interface Filter {
  status: 'queued' | 'running';
  agent?: string;
}

/** Without a space, those of every space. */
export function readRuns(space: string, query: Paging & Filter): Promise<Reply<Schemas['WaitingRun']>> {
  return api().GET(space ? '/api/spaces/{space}/waiting_runs' : '/api/settings/waiting_runs', {
    params: { path: { space }, query },
  });
}

export function pathToRuns(space: string, filter: Partial<Filter> = {}): string {
  return `${space ? pathTo(space, 'agents', 'runs') : accountPathTo('agents', 'runs')}?${new URLSearchParams(filter)}`;
}

export function RunRow({ run }: { run: Schemas['WaitingRun'] }): ReactNode {
  const { inAccount } = useAccess();
  return (
    <tr>
      <th scope="row">
        <Link className="link" to={pathTo(run.space_name, 'environments', run.environment_id)}>
          {run.environment_name}
        </Link>
        <p className="detail">
          {[
            inAccount && run.space_name,
            run.grain,
            run.phase.replace('_', ' '),
            run.agent && `on ${run.agent}`,
          ]
            .filter(Boolean)
            .join(' · ')}
        </p>
      </th>
      <td className="wraps">
        {run.waiting ? <ProblemText problem={run.waiting} /> : <Status state={run.status} />}
      </td>
      <td className="muted">
        <When time={run.started_at ?? run.queued_at} />
      </td>
    </tr>
  );
}
