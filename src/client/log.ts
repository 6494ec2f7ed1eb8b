import { type Client, unwrap } from './client.ts';
import { createReconnection, type FollowOptions, readChunks } from './reconnect.ts';
import type { RunRef } from './types.ts';

export interface LogOptions extends FollowOptions {
  /** How many bytes were already read. */
  offset?: number;
}

/**
 * Gives each byte of a run's log once, across lost connections, until the run has closed.
 * A chunk may end inside a character: decode with `{ stream: true }`.
 */
export async function* followLog(
  client: Client,
  path: RunRef,
  options: LogOptions = {},
): AsyncGenerator<Uint8Array> {
  const { signal } = options;
  const reconnection = createReconnection(options);
  let { offset = 0 } = options;
  for (;;) {
    try {
      // A stopping server ends a followed log as a closing run does. Only a plain read after the close is surely whole.
      const follow = await isOpen(client, path, signal);
      reconnection.reached();
      const { response } = await client.GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
        params: { path, query: { offset, follow } },
        parseAs: 'stream',
        signal,
      });
      for await (const chunk of readChunks(response, signal)) {
        offset += chunk.length;
        yield chunk;
      }
      if (!follow) return;
      await reconnection.pause();
    } catch (error) {
      await reconnection.pause(error);
    }
  }
}

async function isOpen(client: Client, path: RunRef, signal?: AbortSignal): Promise<boolean> {
  const { runs } = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/runs', { params: { path }, signal }),
  );
  return runs.some(({ id, status }) => id === path.run && (status === 'queued' || status === 'running'));
}
