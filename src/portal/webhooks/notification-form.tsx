import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { Checkbox, readItems, RowsField } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import type { Submission } from '../ui/form.tsx';
import { NEEDING_ATTENTION } from './events.ts';
import { EventFields, NameFields, readEvents } from './fields.tsx';

type Webhook = Schemas['Webhook'];
type Channel = Exclude<Webhook['target']['type'], 'GenericWebhook'>;

const CHANNELS: Channel[] = ['Slack', 'Teams', 'Email'];
const URL_HINTS = {
  Slack: 'The URL of an incoming webhook of a Slack app.',
  Teams: 'The URL of a Teams workflow that posts to a channel when a webhook request is received.',
};

export function AddNotification(): ReactNode {
  const { space } = useAccess();
  function add(values: FormValues, { headers }: Submission): Promise<unknown> {
    const { name = '', description, type, url, recipients, notify_involved, event_types } = values;
    const target =
      type === 'Email'
        ? { recipients: readItems(recipients), notify_involved: notify_involved === 'on' }
        : { web_hook: url };
    const body = {
      ...{ name, description, target: { type: type as Channel, ...target } },
      event_types: readEvents(event_types),
      end_threshold: Number(values.end_threshold),
    };
    return api().POST('/api/spaces/{space}/subscriptions', { params: { path: { space } }, headers, body });
  }
  return (
    <AddButton noun="notification" action={add}>
      <NewNotificationFields />
    </AddButton>
  );
}

function NewNotificationFields(): ReactNode {
  const [channel, setChannel] = useState<Channel>('Slack');
  return (
    <>
      <Field label="Send to" name="type" path="target.type">
        {(control) => (
          <select {...control} value={channel} onChange={({ target }) => setChannel(target.value as Channel)}>
            {CHANNELS.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        )}
      </Field>
      <NotificationFields channel={channel} />
    </>
  );
}

export function NotificationFields({ channel, webhook }: { channel: Channel; webhook?: Webhook }): ReactNode {
  return (
    <>
      <NameFields webhook={webhook} />
      {channel === 'Email' ? (
        <>
          <RowsField
            label="Recipients"
            name="recipients"
            columns={['Recipient']}
            initial={[...(webhook?.target.recipients ?? []), ''].map((address) => [address])}
            hint="They get every event that is chosen below. A user who leaves the space gets no more."
          />
          <Checkbox name="notify_involved" initial={webhook?.target.notify_involved ?? true}>
            Also write to the people involved: approvers, or an environment’s owner and collaborators
          </Checkbox>
        </>
      ) : (
        <TextField
          label="URL"
          name="url"
          path="target.web_hook"
          type="url"
          required={!webhook}
          hint={webhook ? 'Leave it empty to keep it.' : `${URL_HINTS[channel]} It is not shown again.`}
        />
      )}
      <EventFields webhook={webhook} defaults={NEEDING_ATTENTION} />
    </>
  );
}
