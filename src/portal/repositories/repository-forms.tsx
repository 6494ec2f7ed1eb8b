import { Plus } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import type { Schemas } from '../../client/index.ts';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { Checkbox } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { useCredentials } from '../settings/queries.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { TextField } from '../ui/field.tsx';

type Repository = Schemas['Repository'];

export function ConnectRepository(): ReactNode {
  const { space } = useAccess();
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
      <TextField label="Name" name="repository_name" required hint="What blueprints call it." />
      <Fields />
    </DialogButton>
  );
}

export function EditRepository({ repository }: { repository: Repository }): ReactNode {
  const path = { space: useAccess().space, name: repository.name };
  function save({ values, changed, headers }: Edit<Repository>): Promise<unknown> {
    const { repository_url, branch, access_token, remove_token } = changed;
    // The server drops a login that is not given again when the host changes.
    const { credential_name } = repository_url && values.credential_name ? values : changed;
    const body = {
      repository_url,
      branch: clearing(branch),
      access_token: access_token ?? (remove_token ? null : undefined),
      credential_name: clearing(credential_name),
    };
    return api().PUT('/api/spaces/{space}/repositories/{name}', { params: { path }, headers, body });
  }
  return (
    <EditButton item={repository} title={`Edit ${repository.name}`} save={save}>
      {(opened) => <Fields repository={opened} />}
    </EditButton>
  );
}

function Fields({ repository }: { repository?: Repository }): ReactNode {
  const { space, isAccountAdmin } = useAccess();
  const logins = useCredentials(space).data?.filter(({ cloud_type }) =>
    ['ssh', 'sourceControl'].includes(cloud_type),
  );
  const list = useId();
  const hasToken = repository?.has_access_token;
  return (
    <>
      <TextField
        label="URL"
        name="repository_url"
        required
        defaultValue={repository?.repository_url}
        hint={`An HTTPS or SSH address${isAccountAdmin ? ', or a path on the server' : ''}.`}
      />
      <TextField
        label="Branch"
        note="Optional"
        name="branch"
        placeholder="The repository's default"
        defaultValue={repository?.follows_default_branch ? '' : (repository?.branch ?? '')}
      />
      <TextField
        label="Access token"
        note="Optional"
        name="access_token"
        type="password"
        hint={
          hasToken
            ? 'Leave it empty to keep it. A URL on another host needs the token again.'
            : 'For a private repository over HTTPS.'
        }
      />
      {hasToken && <Checkbox name="remove_token">Remove the access token</Checkbox>}
      <TextField
        label="Credential"
        note="Optional"
        name="credential_name"
        list={list}
        defaultValue={repository?.credential_name ?? ''}
        hint="The name of an SSH key or a git token, in place of an access token."
      />
      <datalist id={list}>
        {logins?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
