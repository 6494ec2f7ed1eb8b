import { useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleX, Clock, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Empty } from '../ui/empty.tsx';
import { Failure } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Segments } from '../ui/segments.tsx';
import { Badge } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { useSubmit } from '../ui/use-submit.tsx';
import { describeEvent } from './events.ts';

const WEBHOOK = '/api/spaces/{space}/subscriptions/{webhook}';
const STATUSES = ['pending', 'delivered', 'failed'] as const;
const LOOKS = {
  pending: { tone: 'warn', icon: Clock, words: 'Pending' },
  delivered: { tone: 'good', icon: CircleCheck, words: 'Delivered' },
  failed: { tone: 'bad', icon: CircleX, words: 'Failed' },
} as const;

export function DeliveriesPage(): ReactNode {
  const { space } = useAccess();
  const { webhook = '' } = useParams();
  const path = { space, webhook };
  const [filter, change] = useListState({ status: 'all' });
  const status = STATUSES.find((each) => each === filter.status);
  const list = usePagedList(
    ['deliveries', path, status],
    (paging) => api().GET(`${WEBHOOK}/deliveries`, { params: { path, query: { ...paging, status } } }),
    3000,
  );
  const shown = useQuery({
    queryKey: ['webhooks', space],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/subscriptions', { params: { path: { space } } })),
  }).data?.find(({ id }) => id === webhook);
  const ping = useSubmit(() => api().POST(`${WEBHOOK}/ping`, { params: { path } }));
  const redeliver = useSubmit((delivery: string) =>
    api().POST(`${WEBHOOK}/deliveries/{delivery}/redeliver`, { params: { path: { ...path, delivery } } }),
  );
  return (
    <>
      <PageHead title={shown ? `Deliveries to ${shown.name}` : 'Deliveries'} about={shown?.target.web_hook}>
        <button
          className="button primary"
          aria-disabled={ping.isPending}
          onClick={({ detail }) => detail < 2 && ping.submit()}
        >
          <Send /> Send a ping
        </button>
      </PageHead>
      <Failure error={ping.error ?? redeliver.error} />
      <PagedTable
        list={list}
        noun="deliveries"
        columns={['Event', 'Status', 'Last attempt', 'Created', 'Actions']}
        filters={
          <Segments
            label="Status"
            options={['all', ...STATUSES]}
            value={status ?? 'all'}
            onChange={(next) => change({ status: next })}
          />
        }
        empty={
          <Empty icon={Send} title={`No ${status ?? ''} deliveries`}>
            <p>A ping tests the receiver.</p>
          </Empty>
        }
      >
        {(delivery) => (
          <tr key={delivery.id}>
            <th scope="row">
              {describeEvent(delivery.event_type)}
              {delivery.recipient && <p className="detail">To {delivery.recipient}</p>}
              {delivery.environment_id && (
                <p className="detail">
                  <Link className="link" to={pathTo(space, 'environments', delivery.environment_id)}>
                    Open the environment
                  </Link>
                </p>
              )}
            </th>
            <td>
              <Badge {...LOOKS[delivery.status]} />
            </td>
            <td className="wraps">
              <Attempts delivery={delivery} />
            </td>
            <td className="muted">
              <When time={delivery.created} />
            </td>
            <td className="actions">
              <button
                className="button borderless"
                aria-disabled={redeliver.isPending}
                onClick={({ detail }) => detail < 2 && redeliver.submit(delivery.id)}
              >
                Redeliver
              </button>
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

function Attempts({ delivery }: { delivery: Schemas['Delivery'] }): ReactNode {
  const { error, response_status: status, attempts, next_attempt: next } = delivery;
  return (
    <>
      {error ?? (status === null ? 'No answer yet' : `The receiver answered ${status}.`)}
      <p className="detail">
        {count(attempts, 'attempt')}
        {next && (
          <>
            , the next <When time={next} />
          </>
        )}
      </p>
    </>
  );
}
