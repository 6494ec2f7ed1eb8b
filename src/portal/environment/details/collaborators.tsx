import { Users } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Environment } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { Card } from '../../ui/card.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { Field } from '../../ui/field.tsx';
import { useEnvironmentRef } from '../queries.ts';

type Sharing = Environment['collaborators_info'];

export function Collaborators({ environment }: { environment: Environment }): ReactNode {
  const sharing = environment.collaborators_info;
  const [edited, setEdited] = useState<Sharing>();
  const names = [
    ...(sharing.all_space_members ? ['Everyone in the space'] : []),
    ...sharing.collaborators.map(({ email }) => email),
    ...(sharing.read_only_emails ?? []).map((email) => `${email} (read-only)`),
  ];
  const tools = environment.permissions.own && (
    <button className="button" aria-haspopup="dialog" onClick={() => setEdited(sharing)}>
      <Users /> Share
    </button>
  );
  return (
    <Card title="Collaborators" tools={tools}>
      <p className="card-body message">
        {names.join('\n') || <span className="muted">There are none.</span>}
      </p>
      {edited && <ShareDialog before={edited} onClose={() => setEdited(undefined)} />}
    </Card>
  );
}

function ShareDialog({ before, onClose }: { before: Sharing; onClose: () => void }): ReactNode {
  const params = { path: useEnvironmentRef(), header: { 'if-match': before.version } };
  return (
    <FormDialog
      title="Share the environment"
      verb="Save"
      action={({ collaborators_emails: emails = '', read_only_emails: readOnly = '', everyone }) =>
        api().PUT('/api/spaces/{space}/environments/{id}/collaborators', {
          params,
          body: {
            collaborators_emails: splitAddresses(emails),
            read_only_emails: splitAddresses(readOnly),
            all_space_members: everyone === 'on',
          },
        })
      }
      onClose={onClose}
    >
      <Field
        label="Collaborators"
        name="collaborators_emails"
        hint="One email address a line. They can see, update, extend and end it."
      >
        {(control) => (
          <textarea
            {...control}
            rows={4}
            spellCheck={false}
            defaultValue={before.collaborators.map(({ email }) => email).join('\n')}
          />
        )}
      </Field>
      <Field
        label="Read-only"
        name="read_only_emails"
        hint="One email address a line. They can see it, and change nothing."
      >
        {(control) => (
          <textarea
            {...control}
            rows={3}
            spellCheck={false}
            defaultValue={before.read_only_emails?.join('\n')}
          />
        )}
      </Field>
      <label className="choice">
        <input type="checkbox" name="everyone" defaultChecked={before.all_space_members} /> Everyone in the
        space
      </label>
    </FormDialog>
  );
}

function splitAddresses(text: string): string[] {
  return text.split(/[\s,;]+/).filter(Boolean);
}
