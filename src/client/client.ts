import createFetchClient, { type Client as FetchClient } from 'openapi-fetch';
import { readRefusal, unexpectedReply, unreachable } from './error.ts';
import type { paths } from './generated/api.ts';

export type Client = FetchClient<paths>;

export interface ClientOptions {
  /** The server's address, without `/api`. In a page that it serves: `location.origin`. */
  url: string;
  token?: string;
}

/** Calls are openapi-fetch's (`client.GET(path, { params })`), but a failure throws an `ApiError`. */
export function createClient({ url, token }: ClientOptions): Client {
  const client = createFetchClient<paths>({
    baseUrl: url,
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  client.use({
    onError: ({ request, error }) => (request.signal.aborted ? undefined : unreachable(request.url, error)),
    async onResponse({ request, response, options }) {
      if (!response.ok) throw await readRefusal(response);
      if (options.parseAs === 'stream') return;
      // Read here, so that a reply which breaks off is an ApiError too.
      const { byteLength } = await response
        .clone()
        .arrayBuffer()
        .catch((error: unknown) => {
          throw request.signal.aborted ? error : unreachable(request.url, error);
        });
      const isJson = response.headers.get('content-type')?.includes('json');
      if (options.parseAs === 'json' && byteLength > 0 && !isJson) throw unexpectedReply(response);
    },
  });
  return client;
}

/** The body of a call's reply. A failed call throws, so it is always there. */
export async function unwrap<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}
