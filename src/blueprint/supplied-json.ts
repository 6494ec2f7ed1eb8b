import type { Json } from '../json.ts';
import { LIMITS } from './limits.ts';
import { isStorable } from './text-checks.ts';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Undefined if the text is no JSON. A number too big to be held exactly, such as a long id, keeps its text. */
export function parseJsonText(text: string): Json | undefined {
  try {
    // Checked first, because the pattern is linear only on text whose strings are closed.
    JSON.parse(text);
    return JSON.parse(
      text.replace(STRING_OR_NUMBER, (token) => (isTooBig(token) ? `"${token}"` : token)),
    ) as Json;
  } catch {
    return undefined;
  }
}

/** Why the data cannot be kept and passed on, as the end of a sentence. */
export function findJsonFault(data: Json, depth = 0): string | undefined {
  if (typeof data === 'string')
    return isStorable(data) ? undefined : 'holds a NUL or a broken Unicode character';
  if (data === null || typeof data !== 'object') return undefined;
  if (depth >= LIMITS.depth) return `is nested more than ${String(LIMITS.depth)} levels deep`;
  for (const part of Array.isArray(data) ? data : [...Object.keys(data), ...Object.values(data)]) {
    const fault = findJsonFault(part, depth + 1);
    if (fault) return fault;
  }
  return undefined;
}

function isTooBig(token: string): boolean {
  if (token.startsWith('"')) return false;
  return /^-?\d+$/.test(token) ? !Number.isSafeInteger(Number(token)) : !Number.isFinite(Number(token));
}
