import type { Client } from './client.ts';
import { createReconnection, type FollowOptions, readChunks } from './reconnect.ts';
import type { EnvironmentEvent, EnvironmentRef } from './types.ts';

export interface EventOptions extends FollowOptions {
  /** The id of the last event already read. By default they start at the launch. */
  after?: string;
}

/** Gives each event once and in order, across lost connections. The last is `end`. */
export async function* streamEvents(
  client: Client,
  path: EnvironmentRef,
  options: EventOptions = {},
): AsyncGenerator<EnvironmentEvent> {
  const reconnection = createReconnection(options);
  let { after } = options;
  for (;;) {
    try {
      // EventSource cannot send a token.
      const { response } = await client.GET('/api/spaces/{space}/environments/{id}/events', {
        params: { path, query: { after } },
        parseAs: 'stream',
        signal: options.signal,
      });
      reconnection.reached();
      for await (const event of readEvents(response, options.signal)) {
        yield event;
        if (event.type === 'end') return;
        after = event.id;
      }
      await reconnection.pause();
    } catch (error) {
      await reconnection.pause(error);
    }
  }
}

/** The server puts a whole event, with its id and type, on one `data:` line. */
async function* readEvents(response: Response, signal?: AbortSignal): AsyncGenerator<EnvironmentEvent> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of readChunks(response, signal)) {
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines)
      if (line.startsWith('data:')) yield JSON.parse(line.slice('data:'.length)) as EnvironmentEvent;
  }
}
