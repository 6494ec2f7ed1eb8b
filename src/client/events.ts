import { createParser } from 'eventsource-parser';
import type { Client } from './client.ts';
import { type FollowOptions, readChunks, reconnect } from './reconnect.ts';
import type { EnvironmentEvent, EnvironmentRef } from './types.ts';

export interface EventOptions extends FollowOptions {
  /** The id of the last event already read. By default they start at the launch. */
  after?: string;
}

/** Gives each event once and in order, across lost connections. The last is `end`. */
export function streamEvents(
  client: Client,
  path: EnvironmentRef,
  options: EventOptions = {},
): AsyncGenerator<EnvironmentEvent> {
  const { signal } = options;
  let { after } = options;

  async function* readEvents(response: Response): AsyncGenerator<EnvironmentEvent, boolean> {
    const decoder = new TextDecoder();
    const events: EnvironmentEvent[] = [];
    const parser = createParser({ onEvent: ({ data }) => events.push(JSON.parse(data) as EnvironmentEvent) });
    for await (const chunk of readChunks(response, signal)) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      for (const event of events.splice(0)) {
        yield event;
        if (event.type === 'end') return true;
        after = event.id;
      }
    }
    return false;
  }

  return reconnect(async () => {
    // EventSource cannot send a token.
    const { response } = await client.GET('/api/spaces/{space}/environments/{id}/events', {
      params: { path, query: { after } },
      parseAs: 'stream',
      signal,
    });
    return readEvents(response);
  }, options);
}
