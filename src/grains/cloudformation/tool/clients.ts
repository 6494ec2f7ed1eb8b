import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EnvHttpProxyAgent, errors, request } from 'undici';

interface SignedRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: string;
}

const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 60_000, bodyTimeout: 60_000 });

/** The SDK's own handler ignores the proxy variables. */
async function handle(signed: SignedRequest): Promise<{ response: object }> {
  const { method, protocol, hostname, port, path, query = {}, headers, body } = signed;
  const search = Object.entries(query).map((pair) => pair.map(encodeURIComponent).join('='));
  const origin = `${protocol}//${hostname}${port ? `:${String(port)}` : ''}`;
  const url = origin + path + (search.length > 0 ? `?${search.join('&')}` : '');
  try {
    return { response: await request(url, { dispatcher, method, headers, body }) };
  } catch (error) {
    // The SDK retries an error of this name.
    if (error instanceof errors.UndiciError) error.name = 'TimeoutError';
    throw error;
  }
}

/** The region, the endpoint and the credentials come from the process's variables. Many stacks share a rate limit. */
export const CLIENT_SETTINGS = { requestHandler: { handle }, maxAttempts: 8 };

export const cloudFormation = new CloudFormation(CLIENT_SETTINGS);
