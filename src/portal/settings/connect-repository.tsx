import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { TextField } from '../ui/field.tsx';

export function ConnectRepository(): ReactNode {
  const { space, isAccountAdmin } = useAccess();
  return (
    <DialogButton
      label="Connect repository"
      verb="Connect"
      title="Connect a repository"
      icon={Plus}
      look="primary"
      action={({ repository_name = '', repository_url = '', ...more }) =>
        api().POST('/api/spaces/{space}/repositories', {
          params: { path: { space } },
          body: { repository_name, repository_url, ...more },
        })
      }
    >
      <TextField
        label="URL"
        name="repository_url"
        required
        hint={`An HTTPS or SSH address${isAccountAdmin ? ', or a path on the server' : ''}.`}
      />
      <div className="pair">
        <TextField label="Name" name="repository_name" required />
        <TextField label="Branch" note="Optional" name="branch" />
        <TextField label="Access token" note="Optional" name="access_token" type="password" />
        <TextField label="Credential" note="Optional" name="credential_name" />
      </div>
    </DialogButton>
  );
}
