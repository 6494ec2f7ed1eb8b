import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.ts';
import { ShownOnce } from '../records/shown-once.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, TextField } from '../ui/field.tsx';
import { describeDuration } from '../ui/time.tsx';

export function CreateToken(): ReactNode {
  const { space } = useAccess();
  return (
    <DialogButton
      label="Create token"
      verb="Create"
      title="Create a token"
      icon={Plus}
      look="primary"
      action={({ title, duration }, { headers }) =>
        unwrap(
          api().POST('/api/long-token/{space}/longtoken', {
            params: { path: { space }, query: { title, duration } },
            headers,
          }),
        )
      }
      showResult={({ access_token }) => <ShownOnce noun="token" text={access_token} />}
    >
      <TextField label="Title" name="title" required hint="What will use it." />
      <Field label="Lasts">
        {(control) => (
          <select {...control} name="duration" defaultValue="P90D">
            {['P7D', 'P30D', 'P90D', 'P1Y'].map((duration) => (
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
