import { useQueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { type EnvironmentRef, streamEvents } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { keyOf } from './queries.ts';
import { useInView } from './use-in-view.ts';

const PAUSE_MS = 150;

/** Reads the environment again after its events, one read at a time however many come. */
export function useLiveUpdates(path: EnvironmentRef, isLive: boolean): void {
  const cache = useQueryClient();
  const inView = useInView();

  useEffect(() => {
    if (!isLive || !inView) return;
    const stop = new AbortController();
    let reading = Promise.resolve();
    let isQueued = false;
    async function read(): Promise<void> {
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      isQueued = false;
      await cache.invalidateQueries({ queryKey: keyOf(path) });
    }
    async function follow(): Promise<void> {
      const events = streamEvents(api(), path, { signal: stop.signal });
      while (!(await events.next()).done) {
        if (!isQueued) reading = reading.then(read);
        isQueued = true;
      }
    }
    // The page's own reads go on, and show whatever refused the stream.
    follow().catch(() => undefined);
    return () => stop.abort();
  }, [cache, path, isLive, inView]);

  // The read that finds the environment ended stops the stream, and other queries may have been read just before the end.
  useEffect(() => {
    if (!isLive) return;
    return () => void cache.invalidateQueries({ queryKey: keyOf(path) });
  }, [cache, path, isLive]);
}
