import type { Masker } from '../../access/masking.ts';
import type { Problem } from '../../problem.ts';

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
