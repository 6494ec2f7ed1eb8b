import type { Problem } from '../problem.ts';
import { LIMITS } from './limits.ts';

/** Neither Postgres nor a process's arguments can hold a NUL or half a surrogate pair. */
export function isStorable(text: string): boolean {
  return !text.includes('\0') && text.isWellFormed();
}

/** `what` is the thing named, such as `input`. */
export function checkName(name: string, what: string): Problem | undefined {
  const fault = findFault(name);
  if (fault === undefined) return undefined;
  return { code: 'invalid_name', message: `The ${what} name ${JSON.stringify(name.slice(0, 80))} ${fault}.` };
}

function findFault(name: string): string | undefined {
  if (name.trim() === '') return 'is empty';
  if (name.length > LIMITS.nameLength) return `is longer than ${String(LIMITS.nameLength)} characters`;
  return /\p{Cc}/u.test(name) ? 'holds a control character' : undefined;
}
