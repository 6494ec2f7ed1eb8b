import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Environment } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Notice } from '../ui/notice.tsx';
import { useEnvironmentRef } from './queries.ts';

export function FileNotice({ environment: { eac, details } }: { environment: Environment }): ReactNode {
  const { space, isDeveloper } = useAccess();
  const path = useEnvironmentRef();
  if (!eac || details.state.current_state !== 'active') return null;
  const file = <code>{eac.url}</code>;
  const detach = isDeveloper && (
    <DialogButton
      verb="Detach"
      title={`Detach ${details.definition.metadata.name} from its file?`}
      action={() => api().PUT('/api/spaces/{space}/environments/{id}/eac/detach', { params: { path } })}
    >
      <p>The environment stays as it is, and the file is disabled. It cannot be attached again.</p>
    </DialogButton>
  );
  return (
    <Notice tone="info" actions={detach}>
      <p>
        <strong>Kept as code</strong> in{' '}
        {isDeveloper ? (
          <Link
            className="link"
            to={`${pathTo(space, 'environment-files')}?search=${encodeURIComponent(eac.url)}`}
          >
            {file}
          </Link>
        ) : (
          file
        )}
        .{' '}
        {eac.enabled
          ? 'Its next change in git undoes any update that is made here.'
          : 'That file is disabled.'}
      </p>
    </Notice>
  );
}
