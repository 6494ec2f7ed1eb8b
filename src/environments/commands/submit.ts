import { createHash } from 'node:crypto';
import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import type { EnvironmentStatus, Space } from '../../db/generated/client.ts';
import { stringifyJson } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { type Judge, withJudge } from '../../policies/verdicts.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { wakeQueue } from '../engine/finish.ts';
import type { Actor } from '../model/events.ts';
import { CHANGING, type OperationRequest } from '../model/operations.ts';
import { seal, unseal } from '../model/sealed.ts';
import { requireAccepts } from '../status.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { insertOperation, listOpen, type OpenOperation } from '../store/operations.ts';
import { planOperation } from './begin.ts';
import { cancelOpen } from './cancel.ts';

const MOST_WAITING = 100;

export interface Submission {
  request: OperationRequest;
  actor: Actor;
  idempotencyKey?: string;
  /** As on Torque's routes, it is refused while the environment is launching or updating. */
  needsSettled?: true;
  /** Further changes, which commit with it. */
  alongside?: (locked: LockedEnvironment, judge: Judge) => Promise<void>;
}

/** Starts an operation, or queues it behind those that are open. Gives its id. */
export async function submitOperation(
  context: ServerContext,
  space: Space,
  environmentId: string,
  submission: Submission,
): Promise<string> {
  const { db, keyring } = context;
  const { request, actor } = submission;
  const repeated = await findRepeat(db.prisma, keyring, environmentId, submission);
  if (repeated !== undefined) return repeated;

  const environment = await db.prisma.environment.findUniqueOrThrow({ where: { id: environmentId } });
  requireAccepted(environment.status, submission);
  // Behind another change, a request may be right only once that has run.
  const isBehindChange = environment.status === 'launching' || environment.status === 'updating';
  const begin = isBehindChange ? undefined : await planOperation(context, space, environment, request, actor);

  const store = async (locked: LockedEnvironment, judge: Judge): Promise<string> => {
    const twin = await findRepeat(locked.tx, keyring, environmentId, submission);
    if (twin !== undefined) return twin;
    requireAccepted(locked.environment.status, submission);
    await submission.alongside?.(locked, judge);
    const open = await listOpen(locked.tx, environmentId);
    const id = await storeRequest(locked, submission, open);
    if (begin && open.length === 0 && locked.environment.version === environment.version)
      await begin(locked, id);
    else await waitInQueue(locked, request, open);
    return id;
  };
  return withJudge((judge) => withEnvironment(context, environmentId, (locked) => store(locked, judge)));
}

/** For the sweep, which has the lock. The request is resolved when it starts. */
export async function queueOperation(locked: LockedEnvironment, submission: Submission): Promise<string> {
  const id = await storeRequest(locked, submission, []);
  await wakeQueue(locked);
  return id;
}

function requireAccepted(status: EnvironmentStatus, { request, needsSettled }: Submission): void {
  if (needsSettled)
    requireAccepts(
      status,
      request.kind === 'drift_check' ? 'checked' : request.kind === 'update' ? 'updated' : 'reconciled',
    );
  else if (status !== 'terminating_failed' || request.kind !== 'update' || request.review)
    requireAccepts(status, 'operated on');
}

async function storeRequest(
  locked: LockedEnvironment,
  submission: Submission,
  open: OpenOperation[],
): Promise<string> {
  const { request, actor, idempotencyKey } = submission;
  const { keyring, events } = locked;
  if (open.length > MOST_WAITING) {
    throw new Refusal('conflict', {
      code: 'too_many_operations',
      message: `${String(MOST_WAITING)} operations already wait their turn in this environment.`,
      hint: 'Wait for them, or cancel some. Its /operations lists them.',
    });
  }
  events.push({ type: 'request', action: request.kind, actor: actor.name });
  return insertOperation(locked, {
    ...{ actor, idempotencyKey, kind: request.kind, comment: request.comment, options: showOptions(request) },
    request: seal(keyring, 'request', request),
    // Sealed, because a digest would let a secret input be guessed.
    requestDigest: idempotencyKey && seal(keyring, 'requestDigest', digestOf(submission)),
  });
}

/** A change shows at once in the status, so that nobody takes the outputs from before it for its result. */
async function waitInQueue(
  locked: LockedEnvironment,
  request: OperationRequest,
  open: OpenOperation[],
): Promise<void> {
  const { status } = locked.environment;
  if (CHANGING.includes(request.kind)) {
    if (status === 'active' || status === 'active_with_error')
      await saveEnvironment(locked, { status: 'updating' });
    const isByName = 'isByName' in request;
    const givingWay = open.filter(
      ({ kind, trigger, status: own, options }) =>
        (kind === 'drift_check' && trigger === 'schedule') ||
        (isByName && own === 'queued' && (JSON.parse(options) as JsonObject).by_name === true),
    );
    for (const operation of givingWay) await cancelOpen(locked, operation, GAVE_WAY);
  }
  await wakeQueue(locked);
}

const GAVE_WAY = { code: 'superseded', message: 'It gave way to a later request for a change.' };

/** As the history shows them. The values of inputs are not among them, since they may be secrets. */
function showOptions(request: OperationRequest): JsonObject {
  const { limit, tags, skipTags, verbosity } = request.options ?? {};
  const shown: Record<string, unknown> = { limit, tags, skip_tags: skipTags, verbosity };
  if (request.kind === 'action')
    Object.assign(shown, { action: request.target.name, playbook: request.target.playbook });
  if (request.kind === 'update' || request.kind === 'preview') {
    const { target, review, allowRemoval, reviewsRemoval, isByName } = request;
    Object.assign(shown, {
      source: target?.type === 'source' ? { ...target, type: undefined } : undefined,
      latest: target?.type === 'latest' || undefined,
      revision: target?.type === 'revision' ? target.number : undefined,
      review: review === true || undefined,
      allow_removal: (allowRemoval === true && !reviewsRemoval) || undefined,
      by_name: isByName,
    });
  }
  return shown as JsonObject;
}

async function findRepeat(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  submission: Submission,
): Promise<string | undefined> {
  const { idempotencyKey } = submission;
  if (idempotencyKey === undefined) return undefined;
  const first = await queries.operation.findUnique({
    where: { environmentId_idempotencyKey: { environmentId, idempotencyKey } },
  });
  if (!first?.requestDigest || unseal(keyring, 'requestDigest', first.requestDigest) === digestOf(submission))
    return first?.id;
  throw new Refusal('conflict', {
    code: 'idempotency_key_reused',
    message:
      'This Idempotency-Key was already used in this environment, for a different request or by someone else.',
    hint: 'Use a new key for each new operation.',
  });
}

/** The same for the same request, whatever order its inputs came in. */
function digestOf({ request, actor }: Submission): string {
  const inputs = Object.entries('inputs' in request ? request.inputs : {}).sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  return createHash('sha256')
    .update(stringifyJson([actor.name, { ...request, inputs }]))
    .digest('base64');
}
