import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { Checkbox } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import type { Submission } from '../ui/form.tsx';
import { EVENTS } from './events.ts';
import { EventFields, NameFields, readEvents } from './fields.tsx';

export function AddWebhook(): ReactNode {
  const { space } = useAccess();
  function add(values: FormValues, { headers }: Submission): Promise<unknown> {
    const { name = '', description, url = '', token, event_types } = values;
    const body = {
      name,
      description,
      target: { web_hook: url, token },
      event_types: readEvents(event_types),
      end_threshold: Number(values.end_threshold),
    };
    return api().POST('/api/spaces/{space}/subscriptions', { params: { path: { space } }, headers, body });
  }
  return (
    <AddButton noun="webhook" action={add}>
      <WebhookFields />
    </AddButton>
  );
}

export function WebhookFields({ webhook }: { webhook?: Schemas['Webhook'] }): ReactNode {
  const hasToken = webhook?.target.has_token;
  return (
    <>
      <NameFields webhook={webhook} />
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
      <EventFields webhook={webhook} defaults={Object.keys(EVENTS)} />
    </>
  );
}
