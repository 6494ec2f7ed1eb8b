import { useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { type Environment, type Schemas, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { leavesOf } from '../grains.ts';
import { keyOf, useEnvironmentRef } from '../queries.ts';

export type TrackedSource = Omit<Schemas['TrackedSource'], 'path'>;

/** A git host that takes longer is reported, and does not hold up a retry. */
const MOST_WAIT_S = 8;

/** Syncs the environment's repositories once, and reads it again, so that a commit pushed a moment ago shows. */
export function useSync(environment: Environment, isWanted: boolean): UseQueryResult<null> {
  const path = useEnvironmentRef();
  const cache = useQueryClient();
  const stores = [
    environment.details.definition.metadata.repository_name,
    ...listSources(environment).map(({ store }) => store),
  ];
  return useQuery({
    queryKey: ['sync', path],
    async queryFn() {
      const names = [...new Set(stores.filter((name) => name !== null))];
      const results = await Promise.allSettled(names.map((name) => syncRepository(path.space, name)));
      await cache.invalidateQueries({ queryKey: keyOf(path) });
      const failed = results.find((result) => result.status === 'rejected');
      if (failed) throw failed.reason;
      return null;
    },
    enabled: isWanted,
    retry: false,
    staleTime: 'static',
    gcTime: 0,
  });
}

async function syncRepository(space: string, name: string): Promise<void> {
  const path = { space };
  await api().POST('/api/spaces/{space}/repositories/{name}/update', { params: { path: { space, name } } });
  // This waits for the sync.
  await api().GET('/api/spaces/{space}/blueprints', {
    params: { path, query: { repository_name: name, wait: MOST_WAIT_S, take: 1 } },
  });
  const found = await unwrap(
    api().GET('/api/spaces/{space}/repositories', { params: { path, query: { search: name } } }),
  );
  const status = found.find((repository) => repository.name === name)?.status;
  if (status !== 'Connected')
    throw new Error(
      `The repository "${name}" ${status === 'Syncing' ? 'is still syncing' : 'could not be synced'}.`,
    );
}

/** `detected` is also true for new outputs of an environment that it uses. */
export function hasNewerCommit({ details }: Environment): boolean {
  const { detected, deployed_commit_sha: deployed, latest_commit_sha: latest } = details.state.drift.asset;
  return detected && latest !== null && latest !== deployed;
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
