import createFetchClient, { type Client as FetchClient } from 'openapi-fetch';
import { readRefusal, unexpectedReply, unreachable } from './error.ts';
import type { paths } from './generated/api.ts';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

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
      const text = await response
        .clone()
        .text()
        .catch((error: unknown) => {
          throw request.signal.aborted ? error : unreachable(request.url, error);
        });
      if (options.parseAs !== 'json' || text === '') return;
      if (!response.headers.get('content-type')?.includes('json')) throw unexpectedReply(response);
      return new Response(quoteLongIntegers(text), response);
    },
  });
  return client;
}

/** The body of a call's reply. A failed call throws, so it is always there. */
export async function unwrap<Body>(call: Promise<{ data?: Body }>): Promise<Body> {
  return (await call).data as Body;
}

/** A JavaScript number would round an id of 18 digits, so the caller gets such an integer as text. */
function quoteLongIntegers(json: string): string {
  return json.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
}
