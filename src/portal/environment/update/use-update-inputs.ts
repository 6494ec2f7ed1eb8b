import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type Environment, type Schemas, unwrap } from '../../../client/index.ts';
import type { ChoiceSearch } from '../../inputs/choice-search.ts';
import { api } from '../../session/session.ts';
import { useSettled } from '../../ui/use-settled.ts';
import { useEnvironmentRef } from '../queries.ts';
import type { Draft } from './request.ts';

interface UpdateInputs {
  /** Undefined until the chosen version has been read, and for a rollback. */
  form?: Schemas['InputForm'];
  isLoading: boolean;
  error: Error | null;
}

/** The inputs of the blueprint at the version that the draft has chosen, with the choices that its edits lead to. */
export function useUpdateInputs(
  { version, ref, revision, edits }: Draft,
  { details }: Environment,
  search: ChoiceSearch,
): UpdateInputs {
  const path = useEnvironmentRef();
  const isRef = version !== 'deployed' && version !== 'latest';
  const name = useSettled(ref.trim());
  const isTyping = isRef && name !== ref.trim();
  const query = isRef ? { [version]: name } : version === 'latest' ? { latest: true } : {};
  const latestCommit = version === 'latest' ? details.state.drift.asset.latest_commit_sha : null;
  const { data, isLoading, error } = useQuery({
    queryKey: ['update inputs', path, query, latestCommit],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/environments/{id}/input_form', { params: { path, query } })),
    enabled: revision === undefined && (!isRef || name !== ''),
    // Another ref is fetched from the git host.
    refetchInterval: false,
    gcTime: 0,
  });
  const deciding = new Set(data?.inputs.flatMap(({ depends_on = [] }) => depends_on));
  const given = useSettled(
    JSON.stringify(Object.fromEntries([...edits].filter(([input]) => deciding.has(input)))),
  );
  const isLive = deciding.size > 0 || data?.inputs.some(({ type }) => type === 'input-source') === true;
  const live = useQuery({
    queryKey: ['update choices', path, query, data?.commit, given, search],
    queryFn: () =>
      unwrap(
        api().POST('/api/spaces/{space}/environments/{id}/input_form', {
          params: { path, query: { ...query, ...search } },
          body: { inputs: JSON.parse(given) as Record<string, string>, exact_inputs: true },
        }),
      ),
    enabled: isLive,
    placeholderData: keepPreviousData,
    refetchInterval: false,
    gcTime: 0,
  });
  if (isTyping) return { isLoading: true, error: null };
  if (!isLive) return { form: data, isLoading, error };
  const form = live.data?.commit === data?.commit ? live.data : undefined;
  return { form, isLoading: !form && live.isFetching, error: error ?? live.error };
}
