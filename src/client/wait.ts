import { type Client, unwrap } from './client.ts';
import { createReconnection, type FollowOptions } from './reconnect.ts';
import type { Environment, EnvironmentRef, EnvironmentStatus } from './types.ts';

// Under the minute after which proxies tend to drop a quiet request.
const HOLD_SECONDS = 30;
const MOVING: EnvironmentStatus[] = ['Launching', 'Updating', 'Terminating'];

/** Gives the environment once it has settled, whether well or badly. It outlasts a restart of the server. */
export async function waitUntilSettled(
  client: Client,
  path: EnvironmentRef,
  options: FollowOptions = {},
): Promise<Environment> {
  const reconnection = createReconnection(options);
  for (let wait = HOLD_SECONDS; ;) {
    try {
      const environment = await unwrap(
        client.GET('/api/spaces/{space}/environments/{id}', {
          params: { path, query: { wait } },
          signal: options.signal,
        }),
      );
      reconnection.reached();
      if (isSettled(environment.details.computed_status)) return environment;
      wait = HOLD_SECONDS;
      await reconnection.pause();
    } catch (error) {
      // A held request would hide that the server is back.
      wait = 0;
      await reconnection.pause(error);
    }
  }
}

/** `Awaiting` counts, as it takes a person to go on. */
export function isSettled(status: EnvironmentStatus): boolean {
  return !MOVING.includes(status);
}
