import { parseJson } from '../json-text.ts';
import { isCollection, type Json } from '../json.ts';
import { LIMITS } from './limits.ts';
import { isStorable } from './text-checks.ts';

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
