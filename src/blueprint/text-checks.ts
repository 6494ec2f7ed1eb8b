import { parseJson } from '../json-text.ts';
import { isCollection, type Json } from '../json.ts';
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

/** Undefined if the text is no JSON. */
export function parseJsonText(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Why the data cannot be kept and passed on, as the end of a sentence. */
export function findJsonFault(data: Json, depth = 0): string | undefined {
  if (typeof data === 'string')
    return isStorable(data) ? undefined : 'holds a NUL or a broken Unicode character';
  if (!isCollection(data)) return undefined;
  if (depth >= LIMITS.depth) return `is nested more than ${String(LIMITS.depth)} levels deep`;
  for (const part of Array.isArray(data) ? data : [...Object.keys(data), ...Object.values(data)]) {
    const fault = findJsonFault(part, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}
