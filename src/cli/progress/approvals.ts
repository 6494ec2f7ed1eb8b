import { createInterface } from 'node:readline/promises';
import { ApiError, type OperationDetail, type Schemas, unwrap } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { readOperation } from '../operations/read.ts';
import { formatReview } from '../operations/format.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import type { Board } from '../terminal/board.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, type Screen } from '../terminal/screen.ts';
import { indent, plain, plainLine } from '../terminal/text.ts';

export type Approval = Schemas['Approval'];

export interface Asking {
  /** Gives every approval. */
  yes?: boolean;
  /** Whether an update with this preview is applied without asking. */
  passesReview?: (preview: OperationDetail) => boolean;
  signal?: AbortSignal;
}

export async function listPending({ client, path }: Target): Promise<Approval[]> {
  const { approvals } = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/approvals', { params: { path } }),
  );
  return approvals.filter(({ status }) => status === 'pending');
}

export async function decide(
  { client, path }: Target,
  { id }: Approval,
  body: Schemas['DecisionInput'],
): Promise<void> {
  const params = { path: { ...path, approval: id } };
  await client.POST('/api/spaces/{space}/environments/{id}/approvals/{approval}', { params, body });
}

/** The review of a whole update, and not what one grain or a Rego policy waits for. */
export function isReview({ grain, policy }: Approval): boolean {
  return grain === '' && !policy;
}

export function formatApproval({ paint }: Screen, approval: Approval): string {
  const { grain, name, message, policy } = approval;
  const awaited = policy
    ? `The policy "${plainLine(policy)}" requires an approval`
    : `${paint('bold', plainLine(grain))} awaits the approval "${plainLine(name)}"`;
  const title = isReview(approval) ? 'The update awaits a review' : awaited;
  return message ? `${title}:\n${indent(plain(message).trim())}` : `${title}.`;
}

export function isInteractive(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/**
 * Gives a function that deals with each new approval, of one operation if that is given. The function says whether the
 * approvals may have changed since its caller looked. A review's preview is shown even if nobody can be asked.
 */
export function createAsker(
  target: Target,
  board: Board,
  { yes, passesReview, signal }: Asking,
  operation?: string,
): () => Promise<boolean> {
  const seen = new Set<string>();
  const patience = { patienceMs: PATIENCE_MS, signal };
  return async function askNew(): Promise<boolean> {
    const pending = (await retry(() => listPending(target), patience)).filter(
      ({ operation_id: id }) => id === (operation ?? id),
    );
    const next = pending.find(({ id }) => !seen.has(id));
    if (!next) return pending.length === 0;
    seen.add(next.id);
    board.clear();
    const preview = isReview(next) && (await retry(() => readOperation(target, next.operation_id), patience));
    if (preview) aside.say(`\n${formatReview(aside, preview)}\n`);
    const isGiven = yes === true || (preview && passesReview?.(preview));
    if (isGiven || isInteractive()) {
      if (!preview) aside.say(formatApproval(aside, next));
      const decision = isGiven ? 'approve' : await ask(preview ? 'Apply it?' : 'Approve?', signal);
      if (decision) await decideOrWarn(target, next, decision);
    }
    await askNew();
    return true;
  };
}

async function decideOrWarn(target: Target, approval: Approval, decision: 'approve' | 'deny'): Promise<void> {
  try {
    await decide(target, approval, { decision });
  } catch (error) {
    // Someone else has decided, or has to.
    if (!(error instanceof ApiError && [403, 409].includes(error.status))) throw error;
    for (const problem of error.problems) aside.say(formatProblem(aside, 'warning', problem));
  }
}

async function ask(question: string, signal?: AbortSignal): Promise<'approve' | 'deny' | undefined> {
  // The terminal keeps its own line editing, and so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const prompt = (): boolean => process.stderr.write(`${question} [y]es, [n]o or [l]ater: `);
  try {
    prompt();
    for await (const line of lines) {
      const answer = line.trim();
      if (/^y(es)?$/i.test(answer)) return 'approve';
      if (/^no?$/i.test(answer)) return 'deny';
      if (/^l(ater)?$/i.test(answer)) return undefined;
      prompt();
    }
    aside.say('');
    signal?.throwIfAborted();
    return undefined;
  } finally {
    lines.close();
  }
}
