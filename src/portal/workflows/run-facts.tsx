import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type EnvironmentListItem, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';

type Run = Pick<EnvironmentListItem, 'workflow_run' | 'entity_metadata' | 'initiator'>;

export function describeCause({ workflow_run: run, initiator }: Run): string {
  return run?.event ?? (run?.trigger === 'cron' ? 'Schedule' : `By hand, ${initiator.email}`);
}

export function BoundTo({ target }: { target: Run['entity_metadata'] }): ReactNode {
  if (!target) return 'The space';
  const { environment_id: id, resource_id: resource, grain_path: grain } = target;
  return (
    <span>
      {resource && `${resource} in ${grain ?? ''} of `}
      {id ? <EnvironmentLink id={id} /> : 'an environment that has been removed'}
    </span>
  );
}

/** A run's approver may not see its environment, and then gets the id. */
function EnvironmentLink({ id }: { id: string }): ReactNode {
  const path = { space: useAccess().space, id };
  const { data: name = id } = useQuery({
    queryKey: ['environment name', path],
    queryFn: async () =>
      (await unwrap(api().GET('/api/spaces/{space}/environments/{id}', { params: { path } }))).details
        .definition.metadata.name,
    refetchInterval: false,
    staleTime: 60_000,
  });
  return (
    <Link className="link" to={pathTo(path.space, 'environments', id, 'workflows')}>
      {name}
    </Link>
  );
}
