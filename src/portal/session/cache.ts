import { MutationCache, QueryClient } from '@tanstack/react-query';
import { ApiError } from '../../client/index.ts';
import { onSessionChange, onUserChange, read } from './session.ts';

/** How long a change that was made elsewhere takes to show. */
const FOLLOW_MS = 10_000;

const otherTabs = new BroadcastChannel('grainyard.changes');

/** Any change makes every query of every tab read again, which spares each page a list of what it affects. */
export const cache: QueryClient = new QueryClient({
  mutationCache: new MutationCache({
    onSettled() {
      readAgain();
      otherTabs.postMessage('changed');
    },
  }),
  defaultOptions: {
    // A server on this machine is there even when the browser is offline.
    mutations: { networkMode: 'always', gcTime: 0 },
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && mayPass(error),
      refetchInterval: (query) => !query.isStatic() && FOLLOW_MS,
    },
  },
});

otherTabs.addEventListener('message', readAgain);
onUserChange(() => cache.clear());

let wasExpired = false;
onSessionChange(() => {
  const isExpired = read('isExpired') !== null;
  if (wasExpired && !isExpired && read('token') !== null) readAgain();
  wasExpired = isExpired;
});

/** Nothing waits for this, so a slow query holds up no form. */
function readAgain(): void {
  void cache.invalidateQueries();
}

/** Whether the same request may succeed a moment later. */
export function mayPass(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);
}
