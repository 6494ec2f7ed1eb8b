import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Checkbox, ChoicesField, readChoices } from '../records/fields.tsx';
import { TextField } from '../ui/field.tsx';
import { problemAt, refusal } from '../ui/problems.ts';
import { EVENTS, type WebhookEvent } from './events.ts';

interface Props {
  /** The one that is being edited. */
  webhook?: Schemas['Webhook'];
}

export function NameFields({ webhook }: Props): ReactNode {
  return (
    <div className="pair">
      <TextField label="Name" name="name" required defaultValue={webhook?.name} />
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={webhook?.description ?? ''}
      />
    </div>
  );
}

export function EventFields({ webhook, defaults }: Props & { defaults: string[] }): ReactNode {
  return (
    <>
      <ChoicesField
        label="Events"
        name="event_types"
        options={Object.entries(EVENTS)}
        initial={webhook?.event_types ?? defaults}
      />
      <TextField
        label="Minutes of warning"
        name="end_threshold"
        type="number"
        min={1}
        required
        defaultValue={webhook?.end_threshold ?? 30}
        hint="How long before an environment's end “Ends soon” is sent."
      />
      {webhook && (
        <Checkbox name="enabled" initial={webhook.enabled}>
          Send events to it
        </Checkbox>
      )}
    </>
  );
}

export function readEvents(value: string | undefined): WebhookEvent[] {
  const events = readChoices<WebhookEvent>(value);
  if (events.length === 0) throw refusal(problemAt('event_types', 'Choose at least one event.'));
  return events;
}
