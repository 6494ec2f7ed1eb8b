import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Schemas, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { useSettled } from '../ui/use-settled.ts';

/** The plan doubles as the form's check, so that the rules for inputs exist only on the server. */
export function usePlan(
  space: string,
  launch: Schemas['LaunchInput'] | undefined,
): UseQueryResult<Schemas['Plan']> {
  const settled = useSettled(launch ? JSON.stringify(launch) : '');
  return useQuery({
    queryKey: ['plan', space, settled],
    queryFn: () =>
      unwrap(
        api().POST('/api/spaces/{space}/plans', {
          params: { path: { space } },
          body: JSON.parse(settled) as Schemas['LaunchInput'],
        }),
      ),
    enabled: settled !== '',
    placeholderData: keepPreviousData,
    staleTime: 'static',
    gcTime: 0,
  });
}
