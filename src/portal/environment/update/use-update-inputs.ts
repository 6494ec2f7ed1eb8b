import { useQuery } from '@tanstack/react-query';
import { type Environment, type Schemas, unwrap } from '../../../client/index.ts';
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

/** The inputs of the blueprint at the version that the draft has chosen. */
export function useUpdateInputs({ version, ref, revision }: Draft, { details }: Environment): UpdateInputs {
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
  return isTyping ? { isLoading: true, error: null } : { form: data, isLoading, error };
}
