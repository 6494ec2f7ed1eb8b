import { CalendarPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field } from '../ui/field.tsx';
import { describeDuration, listDurations } from '../ui/time.tsx';
import { useEnvironmentRef } from './queries.ts';

export function ExtendButton({ environment }: { environment: Environment }): ReactNode {
  const path = useEnvironmentRef();
  const end = new Date(environment.details.state.execution.retention.time ?? 0);
  return (
    <DialogButton
      verb="Extend"
      icon={CalendarPlus}
      title="Put off the end"
      action={({ duration }, { headers }) =>
        api().PUT('/api/spaces/{space}/environments/{id}/extend', {
          params: { path },
          body: { duration },
          headers,
        })
      }
    >
      <Field
        label="Extend by"
        hint={`It now ends on ${end.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}.`}
      >
        {(control) => (
          <select {...control} name="duration" defaultValue="PT1H">
            {listDurations().map((duration) => (
              <option key={duration} value={duration}>
                {describeDuration(duration)}
              </option>
            ))}
          </select>
        )}
      </Field>
    </DialogButton>
  );
}
