import { useQuery } from '@tanstack/react-query';
import { Ban, CircleCheck, CircleDashed, CircleX, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Badge } from '../ui/status.tsx';
import { Moment } from '../ui/time.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { ExportButton } from './export-button.tsx';
import { describeRequest } from './wording.ts';

export function AuditPage(): ReactNode {
  const { space, inAccount } = useAccess();
  const [days, change] = useListState({ from: '', to: '' });
  const period = { from: timeOn(days.from, '00:00'), to: timeOn(days.to, '23:59:59.999') };
  const route = inAccount ? '/api/settings/audit' : '/api/spaces/{space}/settings/audit';
  const list = usePagedList(['audit', space, period], async (paging) => {
    const { data, response } = await api().GET(route, {
      params: { path: { space }, query: { ...paging, ...period } },
    });
    return { data: data?.entries, response };
  });
  const keepDays = useQuery({
    queryKey: ['audit-retention'],
    queryFn: () => unwrap(api().GET(route, { params: { path: { space }, query: { take: 0, before: 0 } } })),
  }).data?.keep_days;
  const kept =
    keepDays === undefined ? '' : ` Entries are kept for ${keepDays ? count(keepDays, 'day') : 'ever'}.`;
  return (
    <>
      <PageHead
        title="Audit log"
        about={`Who asked for what, newest first. Search for a user, or for the name of what was changed.${kept}`}
      >
        <ExportButton filter={{ ...period, search: list.search || undefined }} />
      </PageHead>
      <PagedTable
        list={list}
        noun="entries"
        columns={['Request', 'Outcome', 'Who', ...(inAccount ? ['Space'] : []), 'When']}
        filters={(['from', 'to'] as const).map((end) => (
          <label key={end} className="row tight muted">
            {end === 'from' ? 'From' : 'To'}
            <input
              type="date"
              defaultValue={days[end]}
              onChange={({ target }) => change({ [end]: target.value })}
            />
          </label>
        ))}
        empty={<Empty icon={ScrollText} title="Nothing was recorded in this time" />}
      >
        {(entry) => (
          <tr key={entry.id}>
            <th scope="row">
              <Request entry={entry} />
            </th>
            <td>
              <Outcome status={entry.status} />
            </td>
            <td className="wraps">
              {entry.actor}
              <p className="detail">{entry.address}</p>
            </td>
            {inAccount && <td className="muted">{entry.space_name}</td>}
            <td className="muted">
              <Moment time={entry.time} />
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

function Request({ entry }: { entry: Schemas['AuditLog']['entries'][number] }): ReactNode {
  const { space_name, environment_id: id } = entry;
  // An entry keeps the name that its space had at the time.
  const space = useAccess().space || space_name;
  const words = describeRequest(entry);
  return (
    <>
      {space && id ? (
        <Link className="link" to={pathTo(space, 'environments', id)}>
          {words}
        </Link>
      ) : (
        words
      )}
      {entry.environment_name !== null && <p className="detail">Environment {entry.environment_name}</p>}
      <details className="detail">
        <summary>As recorded</summary>
        <code>
          {entry.action}: {entry.target}
        </code>
      </details>
    </>
  );
}

function Outcome({ status }: { status?: number }): ReactNode {
  if (status === undefined) return <Badge tone="idle" icon={CircleDashed} words="No reply" />;
  if (status < 400) return <Badge tone="good" icon={CircleCheck} words="Accepted" />;
  if (status >= 500) return <Badge tone="bad" icon={CircleX} words="Failed" />;
  return <Badge tone="warn" icon={Ban} words={status === 403 ? 'Not allowed' : 'Refused'} />;
}

/** In the browser's time zone. A year that is still being typed counts as no date. */
function timeOn(day: string, time: string): string | undefined {
  const date = new Date(`${day}T${time}`);
  return /^2\d{3}-/.test(day) && !Number.isNaN(date.getTime()) ? date.toISOString() : undefined;
}
