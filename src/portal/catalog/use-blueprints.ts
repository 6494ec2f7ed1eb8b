import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Schemas, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';

/** Members get only the published ones. It waits for no sync, so a git host that hangs holds up nothing. */
export function useBlueprints(space: string): UseQueryResult<Schemas['Blueprint'][]> {
  return useQuery({
    queryKey: ['blueprints', space],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/blueprints', {
          params: { path: { space }, query: { wait: 0, check: true } },
        }),
      ),
    refetchInterval: 4000,
  });
}
