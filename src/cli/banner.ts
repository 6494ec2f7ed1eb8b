import type { IsolationMode } from '../db/generated/enums.ts';
import type { Instance } from './instance.ts';

const LOOPBACK_FOR: Record<string, string> = { '0.0.0.0': '127.0.0.1', '[::]': '[::1]' };

/** Says where the token is and never what it is, since this text ends up in logs. */
export function composeBanner(
  { url, tokenFile, isolation }: Pick<Instance, 'url' | 'tokenFile' | 'isolation'>,
  dataDir: string,
): string {
  const address = new URL(url);
  address.hostname = LOOPBACK_FOR[address.hostname] ?? address.hostname;
  const token = tokenFile ? `$(cat ${quote(tokenFile)})` : '$GRAINYARD_ADMIN_TOKEN';
  const launch = [
    `curl ${quote(`${address.origin}/api/spaces/default/environments`)}`,
    `-H "Authorization: Bearer ${token}"`,
    `-H 'Content-Type: application/json'`,
    `-d '{"blueprint_name":"static-site"}'`,
  ];
  return `
Grainyard is listening on ${address.origin}

  Portal         ${address.origin}
  API reference  ${address.origin}/docs
  Admin token    ${tokenFile ?? 'in GRAINYARD_ADMIN_TOKEN'}
  Data           ${dataDir}
  Isolation      ${isolation ? describeIsolation(isolation) : 'up to each agent; the built-in one is off'}

Launch the example${tokenFile ? '' : ', from a shell that has that variable'}:

  ${launch.join(' ')}
`;
}

export function describeIsolation(mode: IsolationMode): string {
  return {
    namespaces: 'namespaces',
    landlock: 'Landlock',
    none: 'none is available, so only account admins may deploy',
    off: 'off',
    pod: 'a Kubernetes pod for each run',
  }[mode];
}

export function quote(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
