import http from 'node:http';
import https from 'node:https';
import { readRetryAfter } from '../client/error.ts';
import { Refusal } from '../problem.ts';
import { lookUpReachable, requireReachable } from '../access/targets.ts';

export const REPLY_SECONDS = 10;

export interface Message {
  headers: Record<string, string>;
  body: string;
}

export interface Outcome {
  status: number | null;
  /** Null when the message was accepted. */
  error: string | null;
  /** How long the receiver asks to be left alone. */
  retryAfterMs?: number;
  /** Another attempt would be refused too. */
  isFinal?: boolean;
}

/** Sends one message, to an address that it may reach. Of the reply only the head is read, so no redirect is followed. */
export async function post(
  url: URL,
  message: Message,
  allowed: string[],
  stop: AbortSignal,
): Promise<Outcome> {
  const late = AbortSignal.timeout(REPLY_SECONDS * 1000);
  try {
    requireReachable(url, allowed);
    const { statusCode: status = 0, headers } = await exchange(
      url,
      message,
      allowed,
      AbortSignal.any([stop, late]),
    );
    if (status >= 200 && status < 300) return { status, error: null };
    const redirect = status >= 300 && status < 400 ? ' Redirects are not followed.' : '';
    return {
      status,
      error: `The receiver answered ${String(status)}.${redirect}`,
      retryAfterMs: readRetryAfter(headers['retry-after']),
    };
  } catch (error) {
    if (late.aborted) return { status: null, error: `No answer came in ${String(REPLY_SECONDS)} seconds.` };
    return {
      status: null,
      error: stop.aborted ? 'The server stopped before an answer came.' : explain(error),
    };
  }
}

function exchange(
  url: URL,
  { headers, body }: Message,
  allowed: string[],
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  // With no agent, no connection is reused that was judged under an older allowance.
  const options = { method: 'POST', headers, signal, agent: false, lookup: lookUpReachable(allowed) };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, options, (reply) => {
      resolve(reply);
      reply.destroy();
    });
    // A reply that switches protocols only closes the request.
    request.on('close', () => {
      reject(new Error('the connection closed'));
    });
    request.on('error', reject).end(body);
  });
}

function explain(error: unknown): string {
  if (error instanceof Refusal) return [error.message, error.problems[0]?.hint].join(' ');
  const { code, message } = error as NodeJS.ErrnoException;
  return `The receiver could not be reached: ${code ?? message}.`;
}
