import { createMasker, type Masker } from '../masking/masker.ts';
import { SHORTEST_MASKED } from '../masking/secret-forms.ts';
import type { Problem } from '../problem.ts';
import type { Assignment } from '../protocol/api.ts';
import { credentialTexts } from '../protocol/credentials.ts';

const SHORT_SECRET: Problem = {
  code: 'short_secret',
  message: `A secret of this run is shorter than ${String(SHORTEST_MASKED)} characters, so it is not masked within logs and messages.`,
  hint: 'Use a longer one. If the value is no secret, pass it as a plain input or in "env-vars".',
};

export interface RunSecrets {
  masker: Masker;
  warnings: Problem[];
  /** Those that the environment's other runs do not know of yet. */
  fresh: string[];
}

/** What to mask in a run: its own secrets, and those of the environment's earlier runs. */
export function gatherSecrets({ spec, credentials, earlierSecrets }: Assignment): RunSecrets {
  const own = [...new Set([...spec.secrets, ...credentials.flatMap(credentialTexts)])].filter(Boolean);
  const earlier = new Set(earlierSecrets);
  const long = own.filter((secret) => secret.length >= SHORTEST_MASKED);
  return {
    masker: createMasker([...own, ...earlier]),
    warnings: long.length < own.length ? [SHORT_SECRET] : [],
    fresh: long.filter((secret) => !earlier.has(secret)),
  };
}
