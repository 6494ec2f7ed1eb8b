import { Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { Checkbox, ChoicesField, readChoices } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { ShownOnce } from '../records/shown-once.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import type { Submission } from '../ui/form.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { problemAt, refusal } from '../ui/problems.ts';
import { describeEvent, EVENTS, type WebhookEvent } from './events.ts';

type Webhook = Schemas['Webhook'];

const WEBHOOKS = '/api/spaces/{space}/subscriptions';
const ALL_EVENTS = Object.keys(EVENTS);

export function WebhooksPage(): ReactNode {
  const { space } = useAccess();
  const list = usePagedList(['webhooks', space], (query) =>
    api().GET(WEBHOOKS, { params: { path: { space }, query } }),
  );
  function add(values: FormValues, { headers }: Submission): Promise<unknown> {
    const { name = '', description, url = '', token, event_types } = values;
    const body = {
      name,
      description,
      target: { web_hook: url, token },
      event_types: readEvents(event_types),
    };
    return api().POST(WEBHOOKS, { params: { path: { space } }, headers, body });
  }
  return (
    <>
      <PageHead title="Webhooks" about="Tell another service when this space's environments change.">
        <AddButton noun="webhook" action={add}>
          <Fields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="webhooks"
        columns={['Name', 'URL', 'Events', 'Actions']}
        empty={
          <Empty icon={WebhookIcon} title="No webhooks yet">
            <p>Each event is sent as a POST, and tried again if it fails.</p>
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
              <code>{webhook.target.web_hook}</code>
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

function Actions({ webhook }: { webhook: Webhook }): ReactNode {
  const { space } = useAccess();
  const { id, name } = webhook;
  const params = { path: { space, webhook: id } };
  function save({ changed, headers }: Edit<Webhook>): Promise<unknown> {
    const body = {
      name: changed.name,
      description: clearing(changed.description),
      target: { web_hook: changed.url, token: changed.token ?? (changed.remove_token ? null : undefined) },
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
        {(opened) => <Fields webhook={opened} />}
      </EditButton>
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
      <DeleteButton
        name={name}
        dependents={() => api().GET(`${WEBHOOKS}/{webhook}/dependents`, { params })}
        remove={() => api().DELETE(WEBHOOKS, { params: { path: { space }, query: { subscriptionId: id } } })}
      />
    </>
  );
}

function Fields({ webhook }: { webhook?: Webhook }): ReactNode {
  const hasToken = webhook?.target.has_token;
  return (
    <>
      <div className="pair">
        <TextField label="Name" name="name" required defaultValue={webhook?.name} />
        <TextField
          label="Description"
          note="Optional"
          name="description"
          defaultValue={webhook?.description ?? ''}
        />
      </div>
      <TextField
        label="URL"
        name="url"
        path="target.web_hook"
        type="url"
        required
        defaultValue={webhook?.target.web_hook}
        hint="A private address must be among the account's allowed targets."
      />
      <TextField
        label="Token"
        note="Optional"
        name="token"
        path="target.token"
        type="password"
        hint={
          hasToken
            ? 'Leave it empty to keep it. A new URL needs the token again.'
            : 'It is sent with each delivery.'
        }
      />
      {hasToken && <Checkbox name="remove_token">Remove the token</Checkbox>}
      <ChoicesField
        label="Events"
        name="event_types"
        options={Object.entries(EVENTS)}
        initial={webhook?.event_types ?? ALL_EVENTS}
      />
      {webhook && (
        <Checkbox name="enabled" initial={webhook.enabled}>
          Send events to it
        </Checkbox>
      )}
    </>
  );
}

function readEvents(value: string | undefined): WebhookEvent[] {
  const events = readChoices<WebhookEvent>(value);
  if (events.length === 0) throw refusal(problemAt('event_types', 'Choose at least one event.'));
  return events;
}
