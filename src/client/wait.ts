import { type Client, unwrap } from './client.ts';
import { type FollowOptions, PAUSE_MS, retry, sleep } from './reconnect.ts';
import type { Environment, EnvironmentRef, EnvironmentStatus } from './types.ts';

// Under the minute after which proxies tend to drop an idle request.
const HOLD_SECONDS = 30;
const MOVING: EnvironmentStatus[] = ['Launching', 'Updating', 'Terminating'];

/** Gives the environment once it has settled, whether well or badly. It outlasts a restart of the server. */
export async function waitUntilSettled(
  client: Client,
  path: EnvironmentRef,
  options: FollowOptions = {},
): Promise<Environment> {
  const { signal } = options;
  for (;;) {
    const environment = await retry((attempt) => {
      // After a failure, a held request would hide that the server is back.
      const params = { path, query: { wait: attempt === 1 ? HOLD_SECONDS : 0 } };
      return unwrap(client.GET('/api/spaces/{space}/environments/{id}', { params, signal }));
    }, options);
    if (isSettled(environment.details.computed_status)) return environment;
    await sleep(PAUSE_MS, signal);
  }
}

/** `Awaiting` counts, as it takes a person to go on. */
export function isSettled(status: EnvironmentStatus): boolean {
  return !MOVING.includes(status);
}
