import { createInterface } from 'node:readline/promises';
import { ApiError, type Schemas, unwrap } from '../../client/index.ts';
import type { Target } from '../session/session.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, type Screen } from '../terminal/screen.ts';
import { indent, plain, plainLine } from '../terminal/text.ts';

export type Approval = Schemas['Approval'];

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

export function formatApproval({ paint }: Screen, { grain, name, message }: Approval): string {
  const title = `${paint('bold', plainLine(grain))} awaits the approval "${plainLine(name)}"${message ? ':' : '.'}`;
  return message ? `${title}\n${indent(plain(message).trim())}` : title;
}

/** Asks at the terminal, unless the answer is given. Gives whether anything was decided. */
export async function askApproval(
  target: Target,
  approval: Approval,
  { yes, signal }: { yes?: boolean; signal?: AbortSignal },
): Promise<boolean> {
  aside.say(formatApproval(aside, approval));
  const decision = yes ? 'approve' : await ask(signal);
  if (!decision) return false;
  try {
    await decide(target, approval, { decision });
  } catch (error) {
    // Someone else has decided, or has to.
    if (!(error instanceof ApiError && [403, 409].includes(error.status))) throw error;
    for (const problem of error.problems) aside.say(formatProblem(aside, 'warning', problem));
    return error.status === 409;
  }
  return true;
}

async function ask(signal?: AbortSignal): Promise<'approve' | 'deny' | undefined> {
  // The terminal keeps its own line editing, and so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const prompt = (): boolean => process.stderr.write('Approve? [y]es, [n]o or [l]ater: ');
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
