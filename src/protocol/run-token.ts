import { createHash } from 'node:crypto';

export function tokenOf(runId: string, key: string): string {
  return `${runId}.${key}`;
}

/** `claim` tells one claim of the run from another, and opens nothing. */
export function readToken(token: string): Record<'id' | 'claim', string> {
  const [id = '', key = ''] = token.split('.');
  return { id, claim: digestOf(key) };
}

/** The key is random, and so needs no salt. */
export function digestOf(key: string): string {
  return createHash('sha256').update(key).digest('base64url');
}
