import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { unwrap } from '../../client/index.ts';
import { readItems, RowsField } from '../records/fields.tsx';
import { ShownOnce } from '../records/shown-once.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, TextField } from '../ui/field.tsx';
import { describeDuration } from '../ui/time.tsx';

const LAPSES =
  "A role from single sign-on counts for 12 hours after you sign in. Give a pipeline a service account's token.";

/** For the caller, or for the service account of that name. */
export function CreateToken({ account }: { account?: string }): ReactNode {
  const { space, caller } = useAccess();
  if (caller.token_kind) return null;
  return (
    <DialogButton
      label="Create token"
      verb="Create"
      title={account ? `Create a token for ${account}` : 'Create a token'}
      icon={account ? undefined : Plus}
      look={account ? 'borderless' : 'primary'}
      action={({ title, duration, pipeline, blueprints }, { headers }) =>
        unwrap(
          api().POST('/api/long-token/{space}/longtoken', {
            params: {
              path: { space },
              query: {
                title,
                duration,
                pipeline,
                blueprints: readItems(blueprints),
                service_account: account,
              },
            },
            headers,
          }),
        )
      }
      showResult={({ access_token }) => <ShownOnce noun="token" text={access_token} />}
    >
      <TextField label="Title" name="title" required hint="What will use it." />
      <Field label="Lasts" hint={account ? undefined : LAPSES}>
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
      <LimitFields />
    </DialogButton>
  );
}

function LimitFields(): ReactNode {
  const [isLimited, setIsLimited] = useState(false);
  return (
    <>
      <label className="check">
        <input type="checkbox" checked={isLimited} onChange={({ target }) => setIsLimited(target.checked)} />{' '}
        Limit it to the environments that it launches
      </label>
      {isLimited && (
        <>
          <TextField
            label="Pipeline"
            name="pipeline"
            required
            hint="Any name. To replace a token, give the same one, and the new token gets its environments."
          />
          <RowsField
            label="Blueprints"
            name="blueprints"
            columns={['Blueprint']}
            initial={[]}
            hint="Each as NAME or REPOSITORY/NAME. With none, it may launch any."
          />
        </>
      )}
    </>
  );
}
