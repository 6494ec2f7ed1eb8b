import { Boxes, KeyRound, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Card } from '../ui/card.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Problems } from '../ui/notice.tsx';
import { Status } from '../ui/status.tsx';

interface Props {
  file: Schemas['EnvironmentFile'];
}

const STUCK: Props['file']['status'][] = ['Held', 'Error', 'Failed', 'Overridden', 'Ended'];

export function FileCard({ file }: Props): ReactNode {
  const { space } = useAccess();
  const { environment_id: id, environment_name: name, owner_email: owner, registered_by: registrar } = file;
  return (
    <Card title={file.url} badge={<Status state={file.status} />} tools={<Controls file={file} />}>
      {name !== null && (
        <ul className="facts muted small run-bar">
          <li>
            <Boxes />{' '}
            {id === null ? (
              name
            ) : (
              <Link className="link" to={pathTo(space, 'environments', id)}>
                {name}
              </Link>
            )}
          </li>
          {owner !== null && (
            <li>
              <User /> {owner}
            </li>
          )}
          {file.enabled && registrar !== null && (
            <li>
              <KeyRound /> Acts with the rights of {registrar}
            </li>
          )}
        </ul>
      )}
      <Problems tone="bad" problems={[...file.validation_errors, ...file.errors]} />
    </Card>
  );
}

function Controls({ file }: Props): ReactNode {
  const params = { path: { space: useAccess().space } };
  const { url, repository_name, environment_file_name, registered, enabled } = file;
  const isUsable = file.validation_errors.length === 0 && !file.deleted_from_repository;
  const register = registered ? 'Register again' : 'Register';
  const effect = (
    <p>
      Its environment is launched, updated or ended to match the file, now and after each push. The file acts
      with your rights in this space.
    </p>
  );
  return (
    <>
      {isUsable && (!registered || STUCK.includes(file.status)) && (
        <DialogButton
          verb={register}
          title={`Register ${url}?`}
          action={() =>
            api().POST('/api/spaces/{space}/eac/register', {
              params,
              body: { repository_name, environment_file_name },
            })
          }
        >
          {effect}
        </DialogButton>
      )}
      {registered && (enabled || isUsable) && (
        <DialogButton
          verb={enabled ? 'Disable' : 'Enable'}
          title={`${enabled ? 'Disable' : 'Enable'} ${url}?`}
          action={() =>
            api().PUT('/api/spaces/{space}/eac/enable', { params, body: { eac_path: url, enable: !enabled } })
          }
        >
          {enabled ? <p>Pushes change nothing until it is enabled again.</p> : effect}
        </DialogButton>
      )}
      {registered && (
        <DialogButton
          verb="Unregister"
          title={`Unregister ${url}?`}
          action={() =>
            api().DELETE('/api/spaces/{space}/eac/unregister', { params, body: { eac_url: url } })
          }
        >
          <p>Its environment stays as it is, and pushes no longer change it.</p>
        </DialogButton>
      )}
    </>
  );
}
