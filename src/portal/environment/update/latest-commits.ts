import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { type Environment, type Schemas, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { leavesOf } from '../grains.ts';
import { keyOf, useEnvironmentRef } from '../queries.ts';

export type TrackedSource = Omit<Schemas['TrackedSource'], 'path'>;

/** Syncs the blueprint's repository once, so that a commit pushed a moment ago shows. Gives the blueprint as it is there. */
export function useSyncedBlueprint(
  { details }: Environment,
  isWanted: boolean,
): UseQueryResult<Schemas['Blueprint']> {
  const path = useEnvironmentRef();
  const { space } = path;
  const cache = useQueryClient();
  const { blueprint_name: name, repository_name: repository } = details.definition.metadata;
  return useQuery({
    queryKey: ['synced blueprint', path],
    async queryFn() {
      await api().POST('/api/spaces/{space}/repositories/{name}/update', {
        params: { path: { space, name: repository ?? '' } },
      });
      // This waits for the sync.
      const item = await unwrap(
        api().GET('/api/spaces/{space}/catalog/{name}', {
          params: { path: { space, name }, query: { repository_name: repository ?? '' } },
        }),
      );
      await cache.invalidateQueries({ queryKey: keyOf(path) });
      return item.details;
    },
    enabled: isWanted && repository !== null,
    staleTime: 'static',
    gcTime: 0,
  });
}

/** Each commit that the grains are deployed from, once. The blueprint's stands in when no grain has a source. */
export function listSources({ details: { state, definition } }: Environment): TrackedSource[] {
  const sources = leavesOf(state.grains)
    .flatMap((grain) => grain.sources)
    .filter(({ commit }) => commit);
  const distinct = new Map(
    sources.map((each) => [JSON.stringify([each.store, each.branch, each.commit]), each]),
  );
  if (distinct.size > 0) return [...distinct.values()];
  const { deployed_commit_sha: commit, latest_commit_sha: latest_commit } = state.drift.asset;
  return commit ? [{ store: definition.metadata.repository_name, branch: null, commit, latest_commit }] : [];
}
