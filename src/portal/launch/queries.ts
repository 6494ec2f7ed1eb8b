import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Schemas, unwrap } from '../../client/index.ts';
import type { ChoiceSearch } from '../inputs/choice-search.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { useSettled } from '../ui/use-settled.ts';

type Launch = Schemas['LaunchInput'];

const AS_YOU_TYPE = { placeholderData: keepPreviousData, refetchInterval: false, gcTime: 0 } as const;

/** The plan doubles as the form's check, so that the rules for inputs exist only on the server. */
export function usePlan(launch: Launch | undefined): UseQueryResult<Schemas['Plan']> {
  const path = { space: useAccess().space };
  const body = useSettledLaunch(launch);
  return useQuery({
    ...AS_YOU_TYPE,
    queryKey: ['plan', path, body],
    queryFn: () => unwrap(api().POST('/api/spaces/{space}/plans', { params: { path }, body: body ?? {} })),
    enabled: body !== null,
  });
}

export function useInputForm(launch: Launch, query: ChoiceSearch): UseQueryResult<Schemas['InputForm']> {
  const path = { space: useAccess().space };
  const body = useSettledLaunch(launch) ?? {};
  return useQuery({
    ...AS_YOU_TYPE,
    queryKey: ['input form', path, query, body],
    queryFn: () => unwrap(api().POST('/api/spaces/{space}/input_forms', { params: { path, query }, body })),
  });
}

function useSettledLaunch(launch: Launch | undefined): Launch | null {
  return JSON.parse(useSettled(JSON.stringify(launch ?? null))) as Launch | null;
}
