import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useMemo } from 'react';
import { useParams } from 'react-router';
import { type Environment, type EnvironmentRef, type Run, type Schemas, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';

export interface Snapshot {
  environment: Environment;
  runs: Run[];
  approvals: Schemas['Approval'][];
}

export function useEnvironmentRef(): EnvironmentRef {
  const { space = '', id = '' } = useParams();
  return useMemo(() => ({ space, id }), [space, id]);
}

export function useSnapshot(path: EnvironmentRef): UseQueryResult<Snapshot> {
  return useQuery({
    queryKey: keyOf(path),
    async queryFn() {
      const [environment, { runs }, { approvals }] = await Promise.all([
        unwrap(api().GET('/api/spaces/{space}/environments/{id}', { params: { path } })),
        unwrap(api().GET('/api/spaces/{space}/environments/{id}/runs', { params: { path } })),
        unwrap(api().GET('/api/spaces/{space}/environments/{id}/approvals', { params: { path } })),
      ]);
      return { environment, runs, approvals };
    },
    // Drift and waiting reasons have no events.
    refetchInterval: ({ state }) => state.data?.environment.details.state.current_state === 'active' && 5000,
  });
}

export function keyOf({ space, id }: EnvironmentRef): string[] {
  return ['environment', space, id];
}
