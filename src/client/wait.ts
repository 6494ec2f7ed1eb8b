import { type Client, unwrap } from './client.ts';
import { type FollowOptions, PAUSE_MS, retry, sleep } from './reconnect.ts';
import type {
  Environment,
  EnvironmentRef,
  EnvironmentStatus,
  OperationDetail,
  OperationRef,
} from './types.ts';

// Under the minute after which proxies tend to drop an idle request.
const HOLD_SECONDS = 30;
const MOVING: EnvironmentStatus[] = ['Launching', 'Updating', 'Terminating', 'In Progress'];

/** Gives the environment once it has settled, whether well or badly. It outlasts a restart of the server. */
export function waitUntilSettled(
  client: Client,
  path: EnvironmentRef,
  options: FollowOptions = {},
): Promise<Environment> {
  const { signal } = options;
  return hold(
    (query) =>
      unwrap(client.GET('/api/spaces/{space}/environments/{id}', { params: { path, query }, signal })),
    ({ details }) => isSettled(details.computed_status),
    options,
  );
}

/** Gives the operation once it has finished, whether well or badly, or awaits an approval. */
export function waitForOperation(
  client: Client,
  path: OperationRef,
  options: FollowOptions = {},
): Promise<OperationDetail> {
  const { signal } = options;
  const route = '/api/spaces/{space}/environments/{id}/operations/{operation}';
  return hold(
    (query) => unwrap(client.GET(route, { params: { path, query }, signal })),
    ({ status }) => status !== 'queued' && status !== 'running',
    options,
  );
}

async function hold<Reply>(
  read: (query: { wait: number }) => Promise<Reply>,
  isOver: (reply: Reply) => boolean,
  options: FollowOptions,
): Promise<Reply> {
  for (;;) {
    // After a failure, a held request would hide that the server is back.
    const reply = await retry((attempt) => read({ wait: attempt === 1 ? HOLD_SECONDS : 0 }), options);
    if (isOver(reply)) return reply;
    await sleep(PAUSE_MS, options.signal);
  }
}

/** `Awaiting` counts, as it takes a person to go on. */
export function isSettled(status: EnvironmentStatus): boolean {
  return !MOVING.includes(status);
}
