import { type Client, unwrap } from './client.ts';
import { streamEvents } from './events.ts';
import { createReconnection, type FollowOptions, sleep } from './reconnect.ts';
import type { Environment, EnvironmentRef } from './types.ts';

// Why a queued run waits changes without an event.
const QUIET_MS = 3000;
const BUSY_MS = 100;

/** Gives the environment now, and again whenever it may have changed, until it has ended or the caller leaves the loop. */
export async function* watchEnvironment(
  client: Client,
  path: EnvironmentRef,
  options: FollowOptions = {},
): AsyncGenerator<Environment> {
  const { signal } = options;
  const reconnection = createReconnection(options);
  const left = new AbortController();
  let news = new AbortController();
  const wake = (): void => {
    news.abort();
  };
  signal?.addEventListener('abort', wake, { signal: left.signal });
  // Whatever stops the events for good also fails the next read.
  onEachEvent(streamEvents(client, path, { signal: left.signal }), wake).catch(wake);
  try {
    for (;;) {
      news = new AbortController();
      try {
        const environment = await unwrap(
          client.GET('/api/spaces/{space}/environments/{id}', { params: { path }, signal }),
        );
        reconnection.reached();
        yield environment;
        if (environment.details.state.current_state === 'inactive') return;
        await Promise.all([sleep(QUIET_MS, news.signal), sleep(BUSY_MS)]);
      } catch (error) {
        await reconnection.pause(error);
      }
    }
  } finally {
    left.abort();
  }
}

async function onEachEvent(events: AsyncIterator<unknown>, act: () => void): Promise<void> {
  while (!(await events.next()).done) act();
}
