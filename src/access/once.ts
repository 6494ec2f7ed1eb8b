import { createHash } from 'node:crypto';
import type { Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import type { Keyring } from './keyring.ts';

const KEEP_HOURS = 24;

interface Repeatable {
  /** The Idempotency-Key. Each caller has their own. */
  key: string | undefined;
  actor: string;
  /** Everything that says what is asked for, as JSON. */
  request: unknown[];
}

/**
 * Does the work, unless a request with this key has: then it gives that one's result, which must be plain JSON.
 * The work belongs in the same transaction, so that neither it nor its result is stored without the other.
 */
export async function doOnce<Result>(
  tx: Queries,
  keyring: Keyring,
  { key, actor, request }: Repeatable,
  work: () => Promise<Result>,
): Promise<Result> {
  if (key === undefined) return work();
  const [id, digest] = [digestOf([actor, key]), digestOf(request)];
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${id}, 0))`;
  const stored = await tx.rememberedResult.findUnique({ where: { id } });
  if (!stored) {
    const result = await work();
    await tx.rememberedResult.create({
      data: { id, data: keyring.seal('rememberedResult', { digest, result }) },
    });
    return result;
  }
  const first = keyring.open('rememberedResult', stored.data) as { digest: string; result: Result };
  if (first.digest === digest) return first.result;
  throw new Refusal('conflict', {
    code: 'idempotency_key_reused',
    message: 'This Idempotency-Key was already used for a different request.',
    hint: 'Use a new key for each new request.',
  });
}

export async function forgetOldResults(queries: Queries): Promise<void> {
  await queries.$executeRaw`DELETE FROM remembered_results WHERE created_at < now() - make_interval(hours => ${KEEP_HOURS})`;
}

function digestOf(parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64');
}
