import { ApiError, type Problem } from '../../client/index.ts';

export function problemsOf(error: Error | null): Problem[] {
  if (!error) return [];
  return error instanceof ApiError
    ? error.problems
    : [{ name: error.name, code: '', message: error.message }];
}

/** A problem that the portal finds by itself. */
export function problemAt(path: string, message: string): Problem {
  return { name: 'Invalid value', code: 'invalid_value', path, message };
}

/** For a form's action to throw, so that the problems show as the server's do. */
export function refusal(...problems: Problem[]): ApiError {
  return new ApiError(422, problems[0]?.message ?? '', problems);
}

/** Whether it is about the field with this name, or about one of its items. */
export function isAt({ path = '' }: Problem, name: string): boolean {
  return path === name || (path.startsWith(`${name}.`) && /^\d+(\.|$)/.test(path.slice(name.length + 1)));
}
