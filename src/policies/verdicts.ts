import pLimit from 'p-limit';
import type { RegoPolicy } from '../db/generated/client.ts';
import { stringifyJson } from '../json-text.ts';
import { Refusal } from '../problem.ts';
import { evaluatePolicies, type Verdict } from './evaluate.ts';

const MOST_ROUNDS = 20;

export interface Question {
  policies: RegoPolicy[];
  input: object;
}

/** Gives the policies that want an approval. It never waits, so it may be called under a lock. Let whatever it throws pass. */
export type Judge = (questions: Question[]) => Verdict['manual'];

class Unanswered extends Error {
  constructor(readonly questions: Question[]) {
    super('The policies have not been evaluated with this input.');
  }
}

/** Requests that keep changing each other's inputs, as launches do with the counters, take turns. */
const inTurn = pLimit(1);

/**
 * Lets a transaction act on a verdict about exactly what it has read, although OPA never runs within it. A question that
 * has no answer yet rolls `work` back. The policies are then evaluated, and unless one refuses, `work` starts again.
 */
export async function withJudge<Result>(work: (judge: Judge) => Promise<Result>): Promise<Result> {
  const answers = new Map<string, Verdict['manual']>();
  const judge: Judge = (questions) => {
    const answer = answers.get(stringifyJson(questions));
    if (!answer) throw new Unanswered(questions);
    return answer;
  };

  async function answer(questions: Question[]): Promise<void> {
    const verdicts = await Promise.all(
      questions.map(({ policies, input }) => evaluatePolicies(policies, input)),
    );
    const refusals = verdicts.flatMap((verdict) => verdict.refusals);
    if (refusals.length > 0) throw new Refusal('invalid', refusals);
    answers.set(
      stringifyJson(questions),
      verdicts.flatMap(({ manual }) => manual),
    );
  }

  async function attempt(round: number, hasTurn: boolean): Promise<Result> {
    try {
      return await work(judge);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      if (round > MOST_ROUNDS) throw new Refusal('conflict', KEPT_CHANGING);
      // One request may ask several questions, such as about an end and about protection, so it keeps its turn for all.
      if (!hasTurn && (round > 1 || inTurn.activeCount > 0)) return inTurn(() => attempt(round, true));
      await answer(error.questions);
      return attempt(round + 1, hasTurn);
    }
  }
  return attempt(1, false);
}

const KEPT_CHANGING = {
  code: 'policy_input_changed',
  message: 'What the policies are asked about kept changing while they were evaluated, so nothing was done.',
  hint: 'Try again.',
};
