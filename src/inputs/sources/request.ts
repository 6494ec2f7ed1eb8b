import http from 'node:http';
import https from 'node:https';
import { lookUpReachable, requireReachable } from '../../access/targets.ts';
import { Refusal } from '../../problem.ts';
import { type HttpDetails, sourceFault } from './details.ts';

const MAX_REPLY_MIB = 2;

/** The body of one GET, to an address that the server may reach. A redirect is not followed, since it would get the headers. */
export async function requestBody(url: URL, details: HttpDetails, allowed: string[]): Promise<Buffer> {
  const signal = AbortSignal.timeout(details.timeoutSeconds * 1000);
  try {
    requireReachable(url, allowed);
    return await readBody(await send(url, details, allowed, signal));
  } catch (error) {
    if (signal.aborted) throw sourceFault(`It did not answer in ${String(details.timeoutSeconds)} s.`);
    if (!(error instanceof Refusal))
      throw sourceFault(
        `It could not be reached: ${(error as NodeJS.ErrnoException).code ?? 'the connection closed'}.`,
      );
    if (error.problems[0]?.code !== 'webhook_target_forbidden') throw error;
    throw sourceFault(
      'Its host has no public address.',
      'An account admin can add the host to the allowed targets.',
    );
  }
}

function send(
  url: URL,
  { headers, skipsTlsCheck }: HttpDetails,
  allowed: string[],
  signal: AbortSignal,
): Promise<http.IncomingMessage> {
  const options = {
    ...{ signal, agent: false, lookup: lookUpReachable(allowed), rejectUnauthorized: !skipsTlsCheck },
    headers: { accept: 'application/json', 'user-agent': 'Grainyard', ...headers },
  };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).get(url, options, resolve);
    // A reply that switches protocols only closes the request.
    request.on('error', reject).on('close', () => {
      reject(new Error('The connection closed.'));
    });
  });
}

async function readBody(reply: http.IncomingMessage): Promise<Buffer> {
  const { statusCode: status = 0 } = reply;
  if (status < 200 || status >= 300) {
    reply.destroy();
    throw sourceFault(
      `It answered ${String(status)}.`,
      status < 400 ? 'Redirects are not followed.' : undefined,
    );
  }
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_REPLY_MIB * 2 ** 20)
      throw sourceFault(`Its reply is over the limit of ${String(MAX_REPLY_MIB)} MiB.`, 'Narrow its query.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
