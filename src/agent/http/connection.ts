import { isIP } from 'node:net';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from 'undici';
import { parseStored, stringifyStored } from '../../json-text.ts';
import { type Problem, Refusal, type RefusalReason } from '../../problem.ts';
import { Unavailable } from '../../protocol/api.ts';
import { CALLS_PATH, describeMismatch, VERSION_HEADER } from '../../protocol/http.ts';
import { PROTOCOL_VERSION } from '../../protocol/messages.ts';

/** After this long without a byte, a connection counts as dead. */
const SILENCE_MS = 15_000;
const COMPRESS_FROM_BYTES = 16 * 1024;

const REASONS: Partial<Record<number, RefusalReason>> = {
  400: 'malformed',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'not_found',
  409: 'conflict',
  413: 'too_large',
  422: 'invalid',
};

interface CallOptions {
  signal?: AbortSignal;
  /** How long the server may hold the call open. */
  waitSeconds?: number;
}

/** Throws `Unavailable` for whatever may work when tried again, and a `Refusal` for the server's own "no". */
export interface Connection {
  call<Reply = void>(token: string, name: string, message?: unknown, options?: CallOptions): Promise<Reply>;
  download(token: string, name: string, message: unknown): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

export function connect(server: string, env: NodeJS.ProcessEnv): Connection {
  const base = checkAddress(server);
  const settings = { keepAliveTimeout: 20_000, bodyTimeout: SILENCE_MS };
  // Plain HTTP must not leave the machine by way of a proxy either.
  const dispatcher =
    base.protocol === 'http:'
      ? new Agent(settings)
      : new EnvHttpProxyAgent({
          ...settings,
          httpProxy: '',
          httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? '',
          noProxy: env.no_proxy ?? env.NO_PROXY ?? '',
        });
  const prefix = `${base.href.replace(/\/$/, '')}${CALLS_PATH}/${String(PROTOCOL_VERSION)}`;

  const unreachable = (error: unknown): never => {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Unavailable(`${base.origin} cannot be reached: ${message || String(code)}`, { cause: error });
  };

  async function send(
    token: string,
    name: string,
    message: unknown,
    { signal, waitSeconds = 0 }: CallOptions = {},
  ): Promise<Dispatcher.ResponseData['body']> {
    const text = stringifyStored(message);
    const isLarge = text.length > COMPRESS_FROM_BYTES;
    const reply = await request(`${prefix}/${name}`, {
      ...{ dispatcher, signal, method: 'POST', headersTimeout: waitSeconds * 1000 + SILENCE_MS },
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        ...(isLarge && { 'content-encoding': 'gzip' }),
      },
      body: isLarge ? await promisify(gzip)(text) : text,
    }).catch(unreachable);
    if (reply.statusCode === 200 && reply.headers[VERSION_HEADER]) return reply.body;
    throw await failureOf(reply, base).catch(unreachable);
  }

  return {
    async call<Reply>(...args: Parameters<typeof send>) {
      const body = await send(...args);
      // A reply that was cut short may look whole to HTTP, and then fails here.
      return ((await body.text().then(parseStored).catch(unreachable)) ?? undefined) as Reply;
    },
    async *download(token, name, message) {
      const body = await send(token, name, message);
      try {
        yield* body;
      } catch (error) {
        unreachable(error);
      }
    },
    close: () => dispatcher.destroy(),
  };
}

/** The one place that decides what is worth a retry. */
async function failureOf({ statusCode, headers, body }: Dispatcher.ResponseData, base: URL): Promise<Error> {
  const status = String(statusCode);
  const version = Number(headers[VERSION_HEADER]);
  if (version === PROTOCOL_VERSION) {
    const { message, errors } = (await body.json()) as { message: string; errors: Problem[] };
    const reason = REASONS[statusCode];
    if (reason) return new Refusal(reason, errors);
    return statusCode === 500 ? new Error(`${message} ${errors[0]?.hint ?? ''}`) : new Unavailable(message);
  }

  await body.dump();
  // While servers are upgraded one by one, the next call may reach a newer one.
  if (version < PROTOCOL_VERSION) return new Unavailable(describeMismatch(PROTOCOL_VERSION, version));
  if (version > PROTOCOL_VERSION)
    return new Refusal('conflict', {
      code: 'protocol_mismatch',
      message: describeMismatch(PROTOCOL_VERSION, version),
    });
  if (statusCode !== 413)
    return new Unavailable(
      `${base.href} answered with the status ${status}, and not as a Grainyard server does. Its address must be that of the portal, without /api.`,
    );
  return new Refusal('too_large', {
    code: 'proxy_limit',
    message: `A proxy in front of ${base.origin} refused what the agent sent as too large.`,
    hint: `Raise the proxy's limit on the size of requests to ${CALLS_PATH}, such as nginx's client_max_body_size.`,
  });
}

function checkAddress(server: string): URL {
  const refuse = (message: string, hint: string): Refusal =>
    new Refusal('invalid', { code: 'invalid_setting', message, hint });
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw refuse("The server's address is not a plain URL.", 'Write it like https://grainyard.example.com.');
  const host = url.hostname;
  const isLoopback =
    host === 'localhost' || host === '[::1]' || (isIP(host) === 4 && host.startsWith('127.'));
  if (url.protocol === 'http:' && !isLoopback) {
    throw refuse(
      `${url.origin} is plain HTTP, which would show the agent's token and its runs' secrets to the network.`,
      'Use https. For a private CA, name its certificate in NODE_EXTRA_CA_CERTS.',
    );
  }
  return url;
}
