import { Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { readItems } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { ShownOnce } from '../records/shown-once.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { count } from '../ui/count.ts';
import { PageHead } from '../ui/page-head.tsx';
import { describeEvent, EVENTS } from './events.ts';
import { readEvents } from './fields.tsx';
import { AddNotification, NotificationFields } from './notification-form.tsx';
import { AddWebhook, WebhookFields } from './webhook-form.tsx';

type Webhook = Schemas['Webhook'];

const WEBHOOKS = '/api/spaces/{space}/subscriptions';
const ALL_EVENTS = Object.keys(EVENTS);

export function WebhooksPage(): ReactNode {
  const { space } = useAccess();
  const list = usePagedList(['webhooks', space], (query) =>
    api().GET(WEBHOOKS, { params: { path: { space }, query } }),
  );
  return (
    <>
      <PageHead
        title="Notifications"
        about="Tell people in Slack, Teams or email, or another service by a webhook, what happens in this space."
      >
        <AddNotification />
        <AddWebhook />
      </PageHead>
      <PagedTable
        list={list}
        noun="notifications"
        columns={['Name', 'Sends to', 'Events', 'Actions']}
        empty={
          <Empty icon={WebhookIcon} title="No notifications or webhooks yet">
            <p>
              Hear of failures, approvals, drift and more. A message that is not delivered is tried again.
            </p>
          </Empty>
        }
      >
        {(webhook) => (
          <tr key={webhook.id}>
            <th scope="row">
              {webhook.name} {!webhook.enabled && <span className="tag">turned off</span>}
              <p className="detail">{webhook.description}</p>
            </th>
            <td className="wraps">
              <Destination target={webhook.target} />
              {webhook.fault_count > 0 && (
                <p className="detail">{count(webhook.fault_count, 'failed message')}</p>
              )}
            </td>
            <td className="muted wraps">
              {webhook.event_types.length === ALL_EVENTS.length
                ? 'All'
                : webhook.event_types.map(describeEvent).join(', ')}
            </td>
            <td className="actions">
              <Actions webhook={webhook} />
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

function Destination({ target }: Pick<Webhook, 'target'>): ReactNode {
  const { type, web_hook: url, recipients = [], notify_involved: toInvolved } = target;
  if (type === 'GenericWebhook') return <code>{url}</code>;
  const people = [...recipients, ...(toInvolved ? ['the people involved'] : [])].join(', ');
  return (
    <>
      {type}
      <p className="detail">{url ?? (people || 'Nobody, since its recipients have left the space')}</p>
    </>
  );
}

function Actions({ webhook }: { webhook: Webhook }): ReactNode {
  const { space } = useAccess();
  const { id, name } = webhook;
  const params = { path: { space, webhook: id } };
  function save({ changed, values, headers }: Edit<Webhook>): Promise<unknown> {
    const body = {
      name: changed.name,
      description: clearing(changed.description),
      target: {
        web_hook: changed.url,
        token: changed.token ?? (changed.remove_token ? null : undefined),
        ...(webhook.target.type === 'Email' &&
          (changed.recipients ?? changed.notify_involved) !== undefined && {
            recipients: readItems(values.recipients),
            notify_involved: values.notify_involved === 'on',
          }),
      },
      end_threshold: changed.end_threshold === undefined ? undefined : Number(changed.end_threshold),
      event_types: changed.event_types === undefined ? undefined : readEvents(changed.event_types),
      enabled: changed.enabled === undefined ? undefined : changed.enabled === 'on',
    };
    return api().PATCH(`${WEBHOOKS}/{webhook}`, { params, headers, body });
  }
  return (
    <>
      <Link className="button borderless" to={pathTo(space, 'webhooks', id)}>
        Deliveries
      </Link>
      <EditButton item={webhook} title={`Edit ${name}`} save={save}>
        {(opened) =>
          opened.target.type === 'GenericWebhook' ? (
            <WebhookFields webhook={opened} />
          ) : (
            <NotificationFields channel={opened.target.type} webhook={opened} />
          )
        }
      </EditButton>
      {webhook.target.type === 'GenericWebhook' && (
        <DialogButton
          verb="New secret"
          look="borderless"
          title={`A new signing secret for ${name}`}
          action={() => unwrap(api().POST(`${WEBHOOKS}/{webhook}/secret`, { params }))}
          showResult={({ secret }) => <ShownOnce noun="secret" text={secret} />}
        >
          <p>
            Deliveries are signed with the new secret from now on. A receiver that checks signatures needs it.
          </p>
        </DialogButton>
      )}
      <DeleteButton
        name={name}
        dependents={() => api().GET(`${WEBHOOKS}/{webhook}/dependents`, { params })}
        remove={() => api().DELETE(WEBHOOKS, { params: { path: { space }, query: { subscriptionId: id } } })}
      />
    </>
  );
}
