import type { Json } from '../../json.ts';

/** The texts by which sensitive data could be recognised. Numbers within a list or dict are too common to mask. */
export function secretTexts(data: Json): string[] {
  return typeof data === 'number' ? [String(data)] : stringLeaves(data);
}

function stringLeaves(data: Json): string[] {
  if (typeof data === 'string') return data === '' ? [] : [data];
  return data !== null && typeof data === 'object' ? Object.values(data).flatMap(stringLeaves) : [];
}
