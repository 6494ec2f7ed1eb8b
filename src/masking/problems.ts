import { type Problem, Refusal } from '../problem.ts';
import { createMasker, type Masker } from './masker.ts';

const LONGEST_MESSAGE = 4000;

/** Makes a problem fit to store. It is masked before it is cut, so that no part of a secret is left at the cut. */
export function maskProblem(masker: Masker, problem: Problem): Problem {
  const fit = (text: string): string => {
    const masked = masker.text(text);
    return masked.length > LONGEST_MESSAGE ? `${masked.slice(0, LONGEST_MESSAGE).toWellFormed()}…` : masked;
  };
  return {
    ...problem,
    message: fit(problem.message),
    hint: problem.hint === undefined ? undefined : fit(problem.hint),
  };
}

/** The same for the JSON text of one problem, or of a list. */
export function maskStoredProblems(masker: Masker, text: string): string {
  const stored = JSON.parse(text) as Problem | Problem[];
  return JSON.stringify(
    Array.isArray(stored) ? stored.map((each) => maskProblem(masker, each)) : maskProblem(masker, stored),
  );
}

/** For work whose refusal may quote a secret, such as a branch that is not found. */
export async function withSecretsMasked<T>(secrets: string[], work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const masker = createMasker(secrets);
    throw new Refusal(
      error.reason,
      error.problems.map((problem) => maskProblem(masker, problem)),
    );
  }
}
