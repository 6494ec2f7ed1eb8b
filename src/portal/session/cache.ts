import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { ApiError } from '../../client/index.ts';
import { forgetSession, onSessionChange } from './session.ts';

/** Any change makes every query read again, which spares each page a list of what it affects. */
export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error) {
      if (error instanceof ApiError && error.status === 401) forgetSession();
    },
  }),
  mutationCache: new MutationCache({ onSettled: () => cache.invalidateQueries() }),
  defaultOptions: {
    // A server on this machine is there even when the browser is offline.
    mutations: { networkMode: 'always', gcTime: 0 },
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && error instanceof ApiError && mayPass(error),
    },
  },
});

onSessionChange(() => cache.getQueryCache().clear());

function mayPass({ status }: ApiError): boolean {
  return status === 0 || status >= 500;
}
