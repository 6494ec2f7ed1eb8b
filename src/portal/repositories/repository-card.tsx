import { GitBranch, Link2, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { useBlueprints } from '../catalog/use-blueprints.ts';
import { DeleteButton } from '../records/delete-button.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Card } from '../ui/card.tsx';
import { count } from '../ui/count.ts';
import { Failure, Problems } from '../ui/notice.tsx';
import { Status } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { useSubmit } from '../ui/use-submit.tsx';
import { PushWebhook } from './push-webhook.tsx';
import { EditRepository } from './repository-forms.tsx';

export function RepositoryCard({ repository }: { repository: Schemas['Repository'] }): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const { name, branch, commit, last_synced, errors } = repository;
  const own = useBlueprints(space).data?.filter(({ repository_name }) => repository_name === name);
  const broken = own?.filter((blueprint) => blueprint.errors.length > 0).length ?? 0;
  const sync = useSubmit(() =>
    api().POST('/api/spaces/{space}/repositories/{name}/update', { params: { path: { space, name } } }),
  );
  const tools = (
    <>
      {isSpaceAdmin && (
        <>
          <EditRepository repository={repository} />
          <DeleteButton
            verb="Disconnect"
            name={name}
            dependents={() =>
              api().GET('/api/spaces/{space}/repositories/{name}/dependents', {
                params: { path: { space, name } },
              })
            }
            remove={() =>
              api().DELETE('/api/spaces/{space}/repositories', {
                params: { path: { space }, query: { repository_name: name } },
              })
            }
          >
            <p>Its blueprints leave the catalog. Environments that were launched from them go on.</p>
          </DeleteButton>
        </>
      )}
      <button className="button" aria-disabled={sync.isPending} onClick={() => sync.submit()}>
        <RefreshCw /> Sync
      </button>
    </>
  );
  return (
    <Card
      title={name}
      badge={<Status state={sync.isPending ? 'Syncing' : repository.status} />}
      tools={tools}
    >
      <ul className="facts muted small run-bar">
        <li>
          <Link2 /> {repository.repository_url}
        </li>
        <li>
          <GitBranch /> {branch} <code>{commit?.slice(0, 7)}</code>
        </li>
        {last_synced && (
          <li>
            <RefreshCw />{' '}
            <span>
              Synced <When time={last_synced} />
            </span>
          </li>
        )}
      </ul>
      <PushWebhook repository={repository} />
      {errors.length > 0 ? <Problems tone="bad" problems={errors} /> : <Failure error={sync.error} />}
      <p className="card-body">
        <Link className="link" to={`${pathTo(space, 'blueprints')}?repository=${encodeURIComponent(name)}`}>
          {own
            ? `${count(own.length, 'blueprint')}, ${own.filter(({ enabled }) => enabled).length} published`
            : 'Its blueprints'}
        </Link>
        {broken > 0 && <span className="field-error"> · {broken} with errors</span>}
      </p>
    </Card>
  );
}
