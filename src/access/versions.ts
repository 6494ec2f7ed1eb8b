import { createHash } from 'node:crypto';
import { Refusal } from '../problem.ts';

/**
 * A record's version: a digest of what an edit can change. Unlike a counter, it also tells a record from an earlier one
 * of its name. Give secrets as they are stored, sealed or salted, so that the digest does not help to guess them.
 */
export function versionOf(...fields: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(fields)).digest('hex').slice(0, 20);
}

/** Call it while the record is locked. An edit that expects no version always goes ahead. */
export function requireVersion(what: string, current: string, expected: string | undefined): void {
  if (expected === undefined || expected === current) return;
  throw new Refusal('stale', {
    code: 'stale_version',
    message: `${what} has been changed since it was read, so this edit was not saved.`,
    hint: 'Read it again, and repeat the edit if it is still wanted.',
  });
}
