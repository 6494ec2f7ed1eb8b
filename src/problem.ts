/** Something wrong, told so that a user can fix it. `code` is stable snake_case that programs may rely on. */
export interface Problem {
  code: string;
  message: string;
  hint?: string;
  /** The file, key or field that it concerns. */
  path?: string;
  line?: number;
  column?: number;
}

export type RefusalReason =
  | 'malformed'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'stale'
  | 'too_large'
  | 'too_many'
  | 'invalid';

/** An expected "no", as opposed to a fault of ours. The API turns its reason into a status code. */
export class Refusal extends Error {
  readonly reason: RefusalReason;
  readonly problems: Problem[];

  constructor(reason: RefusalReason, problems: Problem | Problem[]) {
    const all = Array.isArray(problems) ? problems : [problems];
    const more = all.length > 1 ? ` (and ${String(all.length - 1)} more)` : '';
    super(`${all[0]?.message ?? reason}${more}`);
    this.reason = reason;
    this.problems = all;
  }
}

/** For where a run must fail with a reason, whether the cause is a refusal or a fault of ours. */
export function problemOf(error: unknown): Problem {
  const refused = error instanceof Refusal ? error.problems[0] : undefined;
  const cause = error instanceof Error ? error.message : String(error);
  return refused ?? { code: 'internal_error', message: `Grainyard could not carry out the run: ${cause}` };
}
