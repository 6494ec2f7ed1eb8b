import { readFileSync } from 'node:fs';
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { createSecureContext } from 'node:tls';
import type { FastifyServerOptions } from 'fastify';
import { type Problem, Refusal } from '../../problem.ts';
import { presentProblem } from '../wire/problems.ts';

const HEADERS_MS = 20_000;
const CHECK_MS = 1000;

export interface ListenerSettings {
  /** PEM files. */
  tlsCert?: string;
  tlsKey?: string;
  /** The addresses and ranges whose X-Forwarded-For is believed. */
  trustedProxies: string[];
  /** How long a request may take to arrive. Its reply may take any time. */
  requestSeconds: number;
}

const UNREADABLE: Record<string, [number, Problem]> = {
  ERR_HTTP_REQUEST_TIMEOUT: [
    408,
    { code: 'request_too_slow', message: 'The request took too long to arrive.' },
  ],
  HPE_HEADER_OVERFLOW: [431, { code: 'headers_too_large', message: 'The URL and headers are too long.' }],
};
const NOT_HTTP: [number, Problem] = [
  400,
  { code: 'invalid_request', message: 'The request is not valid HTTP.' },
];

export function listenerOptions(settings: ListenerSettings): FastifyServerOptions {
  const requestTimeout = settings.requestSeconds * 1000;
  const headersTimeout = Math.min(requestTimeout, HEADERS_MS);
  const http = { requestTimeout, headersTimeout, connectionsCheckingInterval: CHECK_MS };
  const tls = readTls(settings);
  return {
    ...(tls ? { https: { ...http, ...tls, handshakeTimeout: headersTimeout } } : { http }),
    requestTimeout,
    trustProxy: settings.trustedProxies.length > 0 && settings.trustedProxies,
    clientErrorHandler: replyToUnreadable,
  };
}

function readTls({ tlsCert, tlsKey }: ListenerSettings): { cert: Buffer; key: Buffer } | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  try {
    if (tlsCert === undefined || tlsKey === undefined) throw new Error('only one of them is given');
    const pair = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new Refusal('invalid', {
      code: 'invalid_setting',
      message: `The TLS certificate and key cannot be used: ${(error as Error).message}.`,
      hint: 'Set GRAINYARD_TLS_CERT and GRAINYARD_TLS_KEY to PEM files that belong together, with no passphrase.',
    });
  }
}

function replyToUnreadable({ code }: { code: string }, socket: Socket): void {
  const [status, problem] = UNREADABLE[code] ?? NOT_HTTP;
  const body = JSON.stringify({ message: problem.message, errors: [presentProblem(problem)] });
  const head = [
    `HTTP/1.1 ${String(status)} ${STATUS_CODES[status] ?? ''}`,
    'content-type: application/json',
    `content-length: ${String(body.length)}`,
    'connection: close',
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroy();
}
