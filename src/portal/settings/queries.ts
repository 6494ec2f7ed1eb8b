import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Schemas, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';

/** Whose settings: the space's or the account's. */
export interface Level {
  space: string;
  inAccount: boolean;
}

export function useAgents(space: string): UseQueryResult<Schemas['Agent'][]> {
  return useQuery({
    queryKey: ['agents', space],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/agents', { params: { path: { space } } })),
    refetchInterval: 5000,
  });
}

export function useCredentials(
  { space, inAccount }: Level,
  enabled = true,
): UseQueryResult<Schemas['Credential'][]> {
  return useQuery({
    queryKey: ['credentials', space, inAccount],
    queryFn: () =>
      unwrap(
        inAccount
          ? api().GET('/api/settings/credentialstore')
          : api().GET('/api/spaces/{space}/settings/credentialstore', { params: { path: { space } } }),
      ),
    enabled,
  });
}

export function useParameters({ space, inAccount }: Level): UseQueryResult<Schemas['Parameter'][]> {
  return useQuery({
    queryKey: ['parameters', space, inAccount],
    queryFn: () =>
      unwrap(
        inAccount
          ? api().GET('/api/settings/parameters')
          : api().GET('/api/spaces/{space}/settings/parameters', { params: { path: { space } } }),
      ),
  });
}
