import { type Operation, type OperationDetail, type Run, unwrap } from '../../client/index.ts';
import { parseJson } from '../../json-text.ts';
import { EXIT } from '../commands/options.ts';
import { mistake } from '../commands/values.ts';
import type { Target } from '../session/session.ts';

const PAGE = 500;

/** Read as text, so that long numbers among its inputs and outputs stay exact. */
export async function readOperation(
  { client, path }: Target,
  operation: string,
  reveal?: boolean,
): Promise<OperationDetail> {
  // An empty id, or "..", would name another route.
  if (/^\.*$/.test(operation)) throw mistake(`"${operation}" is not an operation's id.`);
  const params = { path: { ...path, operation }, query: { reveal } };
  const text = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/operations/{operation}', { params, parseAs: 'text' }),
  );
  return parseJson(text) as unknown as OperationDetail;
}

/** Newest first. */
export async function listOperations(
  { client, path }: Target,
  { kind, count = Infinity }: { kind?: Operation['kind'][]; count?: number },
): Promise<Operation[]> {
  // One that is added meanwhile pushes another onto the next page too.
  const all = new Map<string, Operation>();
  for (let skip = 0; all.size < count; skip += PAGE) {
    const params = { path, query: { kind, skip, take: Math.min(PAGE, count) } };
    const { operations } = await unwrap(
      client.GET('/api/spaces/{space}/environments/{id}/operations', { params }),
    );
    for (const operation of operations) all.set(operation.id, operation);
    if (operations.length < PAGE) break;
  }
  return [...all.values()].slice(0, count);
}

/** At most a hundred operations wait their turn, so the open ones are among the newest. */
export async function listOpen(target: Target): Promise<Operation[]> {
  return (await listOperations(target, { count: 200 })).filter(isOpen);
}

/** Oldest first. */
export async function listRuns({ client, path }: Target, operation?: string): Promise<Run[]> {
  const params = { path, query: { operation_id: operation } };
  return (await unwrap(client.GET('/api/spaces/{space}/environments/{id}/runs', { params }))).runs;
}

/** Of a run or an operation: it will go on without anyone's help. */
export function isMoving({ status }: Run | Operation): boolean {
  return status === 'queued' || status === 'running';
}

export function isOpen({ finished_at: end }: Operation): boolean {
  return end === null;
}

export function hasDrifted({ kind, grains }: OperationDetail): boolean {
  return kind === 'drift_check' && grains.some(({ changes }) => changes.length > 0);
}

/** For one that can go no further. If it is still open, it or the operation before it awaits an approval. */
export function exitCodeOfOperation(operation: OperationDetail): number {
  if (isOpen(operation)) return EXIT.awaiting;
  if (operation.status !== 'succeeded') return EXIT.failed;
  return hasDrifted(operation) ? EXIT.drifted : EXIT.ok;
}
