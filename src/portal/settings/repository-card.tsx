import { useMutation } from '@tanstack/react-query';
import { GitBranch, Link2, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { useBlueprints } from '../catalog/use-blueprints.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Failure, Problems } from '../ui/notice.tsx';
import { Status } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { BlueprintRow } from './blueprint-row.tsx';
import { PushWebhook } from './push-webhook.tsx';

export function RepositoryCard({ repository }: { repository: Schemas['Repository'] }): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const { name, branch, commit, last_synced, errors } = repository;
  const blueprints = useBlueprints(space);
  const sync = useMutation({
    mutationFn: () =>
      api().POST('/api/spaces/{space}/repositories/{name}/update', { params: { path: { space, name } } }),
  });
  const tools = (
    <>
      {isSpaceAdmin && (
        <DialogButton
          verb="Disconnect"
          look="borderless"
          destroys
          title={`Disconnect ${name}?`}
          action={() =>
            api().DELETE('/api/spaces/{space}/repositories', {
              params: { path: { space }, query: { repository_name: name } },
            })
          }
        >
          <p>Its blueprints leave the catalog. Environments that were launched from them go on.</p>
        </DialogButton>
      )}
      <button className="button" disabled={sync.isPending} onClick={() => sync.mutate()}>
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
      <Loaded query={blueprints}>
        {(all) => {
          const own = all
            .filter(({ repository_name }) => repository_name === name)
            .sort((a, b) => rank(a) - rank(b));
          if (own.length === 0)
            return <p className="card-body muted">It has no blueprints, playbooks or modules.</p>;
          return (
            <ul>
              {own.map((blueprint) => (
                <BlueprintRow key={blueprint.name} blueprint={blueprint} />
              ))}
            </ul>
          );
        }}
      </Loaded>
    </Card>
  );
}

function rank({ errors, generated }: Schemas['Blueprint']): number {
  return errors.length > 0 ? 0 : generated ? 2 : 1;
}
