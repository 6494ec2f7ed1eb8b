import { useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { type EnvironmentRef, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { poll } from './poll.ts';
import { keyOf, type Snapshot } from './queries.ts';
import { useInView } from './use-in-view.ts';

/** Reads the environment again after its events, one read at a time however many come. */
export function useLiveUpdates(path: EnvironmentRef, isLive: boolean): void {
  const cache = useQueryClient();
  const inView = useInView();

  useEffect(() => {
    if (!isLive || !inView) return;
    const stop = new AbortController();
    let after = cache.getQueryData<Snapshot>(keyOf(path))?.environment.last_event_id;
    async function look(signal: AbortSignal): Promise<boolean> {
      const query = { sandbox_id: path.id, after };
      const events = await unwrap(api().GET('/api/settings/environmentfeed', { params: { query }, signal }));
      if (events.length === 0) return false;
      after = events.at(-1)?.id;
      await cache.invalidateQueries({ queryKey: keyOf(path) });
      return true;
    }
    // The page's own reads go on, and show whatever refused the events.
    poll(look, stop.signal).catch(() => undefined);
    return () => stop.abort();
  }, [cache, path, isLive, inView]);

  // The read that finds the environment ended stops the polling, and other queries may have been read just before the end.
  useEffect(() => {
    if (!isLive) return;
    return () => void cache.invalidateQueries({ queryKey: keyOf(path) });
  }, [cache, path, isLive]);
}
