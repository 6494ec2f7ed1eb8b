import { type Client, unwrap } from './client.ts';
import { streamEvents } from './events.ts';
import { type FollowOptions, retry, sleep } from './reconnect.ts';
import type { Environment, EnvironmentRef } from './types.ts';

// The environment is also polled, because the reason why a queued run waits can change without an event.
const LONGEST_INTERVAL_MS = 3000;
const SHORTEST_INTERVAL_MS = 100;

/** Gives the environment now, and again whenever it may have changed, until it has ended or the caller leaves the loop. */
export async function* watchEnvironment(
  client: Client,
  path: EnvironmentRef,
  options: FollowOptions = {},
): AsyncGenerator<Environment> {
  const { signal } = options;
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
      const environment = await retry(
        () => unwrap(client.GET('/api/spaces/{space}/environments/{id}', { params: { path }, signal })),
        options,
      );
      yield environment;
      if (environment.details.state.current_state === 'inactive') return;
      await Promise.all([sleep(LONGEST_INTERVAL_MS, news.signal), sleep(SHORTEST_INTERVAL_MS)]);
    }
  } finally {
    left.abort();
  }
}

async function onEachEvent(events: AsyncIterator<unknown>, act: () => void): Promise<void> {
  while (!(await events.next()).done) act();
}
