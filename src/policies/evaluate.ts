import { z } from 'zod';
import type { Queries } from '../db/database.ts';
import type { RegoPolicy } from '../db/generated/client.ts';
import { stringifyJson } from '../json-text.ts';
import type { Problem } from '../problem.ts';
import {
  CAPABILITIES_FILE,
  DATA_FILE,
  describeError,
  opaErrors,
  OpaFailure,
  POLICY_FILE,
  readPrinted,
  runOpa,
} from './opa.ts';
import { type PackageName, PACKAGES } from './packages.ts';

const MOST_REASONS = 20;
const MOST_REASON_LENGTH = 1000;

/** What some policies make of one input. A refusal outranks every approval. */
export interface Verdict {
  /** Of the policies that deny it or could not be evaluated. They may quote the input, so mask any secrets that it has. */
  refusals: Problem[];
  /** The policies that answer `Manual`. */
  manual: { policy: RegoPolicy; reason?: string }[];
}

interface Answer {
  decision: 'Approved' | 'Denied' | 'Manual';
  reasons: string[];
}

const APPROVED: Answer = { decision: 'Approved', reasons: [] };

const RULES = {
  result: {
    expected: 'an object whose "decision" is "Approved", "Denied" or "Manual", and whose "reason" is text',
    shape: z
      .object({ decision: z.enum(['Approved', 'Denied', 'Manual']), reason: z.string().nullish() })
      .transform(({ decision, reason }): Answer => ({ decision, reasons: reason ? [reason] : [] })),
  },
  deny: {
    expected: 'a set of texts',
    shape: z
      .array(z.string())
      .transform((reasons): Answer => (reasons.length > 0 ? { decision: 'Denied', reasons } : APPROVED)),
  },
};

const evaluation = z.object({
  result: z
    .array(z.object({ expressions: z.array(z.object({ value: z.array(z.array(z.unknown())) })) }))
    .default([]),
  errors: opaErrors,
});

/** The enabled policies of these packages that bind a space. Without any, nothing else here need be called. */
export function listBinding(
  queries: Queries,
  spaceId: number,
  ...packages: PackageName[]
): Promise<RegoPolicy[]> {
  return queries.regoPolicy.findMany({
    where: {
      packageName: { in: packages },
      isEnabled: true,
      OR: [{ allSpaces: true }, { allowedSpaceIds: { has: spaceId } }],
    },
    orderBy: { name: 'asc' },
  });
}

/**
 * Evaluates each policy alone. This starts processes and may take seconds, so never call it in a transaction.
 * `input` may be JSON text already. `mask` sees each reason before it is cut, since half a secret cannot be found.
 */
export async function evaluatePolicies(
  policies: RegoPolicy[],
  input: object | string,
  mask = (reason: string): string => reason,
): Promise<Verdict> {
  const text = typeof input === 'string' ? input : stringifyJson(input);
  const verdicts = await Promise.all(policies.map((policy) => evaluatePolicy(policy, text, mask)));
  return {
    refusals: verdicts.flatMap(({ refusals }) => refusals),
    manual: verdicts.flatMap(({ manual }) => manual),
  };
}

async function evaluatePolicy(
  policy: RegoPolicy,
  input: string,
  mask: (reason: string) => string,
): Promise<Verdict> {
  const { name } = policy;
  try {
    const { decision, reasons } = await askOpa(policy, input);
    const shown = reasons.slice(0, MOST_REASONS).map(mask).map(tidy);
    if (decision === 'Approved') return { refusals: [], manual: [] };
    if (decision === 'Manual') return { refusals: [], manual: [{ policy, reason: shown[0] }] };
    const refusals = (shown.length > 0 ? shown : ['it gives no reason.']).map((reason) => ({
      code: 'policy_denied',
      message: `The policy "${name}" refuses this: ${reason}`,
    }));
    return { refusals, manual: [] };
  } catch (error) {
    if (!(error instanceof OpaFailure)) throw error;
    const message = `The policy "${name}" could not be evaluated, so it refuses this: ${tidy(mask(error.message))}.`;
    const hint = error.hint ?? 'An account admin can correct or disable the policy.';
    return { refusals: [{ code: 'policy_failed', message, hint }], manual: [] };
  }
}

async function askOpa(policy: RegoPolicy, input: string): Promise<Answer> {
  const rules = PACKAGES[policy.packageName as PackageName];
  // A list for each rule, which is empty if the rule is undefined.
  const query = `[${rules.map((rule) => `[value | value := data.${policy.packageName}.${rule}]`).join(', ')}]`;
  const files = ['--capabilities', CAPABILITIES_FILE, '--data', POLICY_FILE, '--data', DATA_FILE];
  const { stdout, failed } = await runOpa(
    policy,
    ['eval', ...files, '--stdin-input', '--show-builtin-errors', query],
    input,
  );
  const { result, errors } = readPrinted(stdout, evaluation);
  const answers = rules.map((rule, index) => readAnswer(rule, result[0]?.expressions[0]?.value[index]?.[0]));
  const denials = answers.filter(({ decision }) => decision === 'Denied');
  if (denials.length > 0) return { decision: 'Denied', reasons: denials.flatMap(({ reasons }) => reasons) };
  // To Rego, a built-in that fails only leaves its rule undefined, and a denial would be lost without a word.
  // Policies do count on that for an operand of another type, such as a plan's many nulls.
  const error = errors.find(({ code }) => code !== 'eval_type_error');
  if (error) throw new OpaFailure(describeError(error));
  if (failed && errors.length === 0) throw new OpaFailure('OPA stopped without an answer');
  return answers.find(({ decision }) => decision === 'Manual') ?? APPROVED;
}

function readAnswer(rule: keyof typeof RULES, value: unknown): Answer {
  const answer = value === undefined ? APPROVED : RULES[rule].shape.safeParse(value).data;
  if (!answer) throw new OpaFailure(`its "${rule}" is not ${RULES[rule].expected}`);
  return answer;
}

/** Postgres stores neither NUL nor half a surrogate pair. */
function tidy(reason: string): string {
  return reason.slice(0, MOST_REASON_LENGTH).replaceAll('\0', '').toWellFormed();
}
