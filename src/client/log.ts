import { type Client, unwrap } from './client.ts';
import { type FollowOptions, readChunks, reconnect } from './reconnect.ts';
import type { RunRef } from './types.ts';

export interface LogOptions extends FollowOptions {
  /** How many bytes were already read. */
  offset?: number;
}

/**
 * Gives each byte of a run's log once, across lost connections, until the run has closed.
 * A chunk may end inside a character: decode with `{ stream: true }`.
 */
export function followLog(
  client: Client,
  path: RunRef,
  options: LogOptions = {},
): AsyncGenerator<Uint8Array> {
  const { signal } = options;
  let { offset = 0 } = options;

  async function* readLog(response: Response, isComplete: boolean): AsyncGenerator<Uint8Array, boolean> {
    for await (const chunk of readChunks(response, signal)) {
      offset += chunk.length;
      yield chunk;
    }
    return isComplete;
  }

  return reconnect(async () => {
    // A stopping server ends a followed log as a closing run does. Only a plain read after the close is surely whole.
    const follow = await isOpen(client, path, signal);
    const { response } = await client.GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
      params: { path, query: { offset, follow } },
      parseAs: 'stream',
      signal,
    });
    return readLog(response, !follow);
  }, options);
}

async function isOpen(client: Client, path: RunRef, signal?: AbortSignal): Promise<boolean> {
  const { runs } = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/runs', { params: { path }, signal }),
  );
  return runs.some(({ id, status }) => id === path.run && (status === 'queued' || status === 'running'));
}
