import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Schemas, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';

export function useAgents(space: string): UseQueryResult<Schemas['Agent'][]> {
  return useQuery({
    queryKey: ['agents', space],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/agents', { params: { path: { space } } })),
    refetchInterval: 5000,
  });
}

/** Those that the space's grains can name: its own, and the account's that it may use. */
export function useCredentials(space: string, enabled = true): UseQueryResult<Schemas['Credential'][]> {
  return useQuery({
    queryKey: ['credentials', space],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/settings/credentialstore', {
          params: { path: { space }, query: { inherited: true } },
        }),
      ),
    select: (all) => all.filter(({ overridden }) => !overridden),
    enabled,
  });
}
