import type { z } from 'zod';
import type { Remark } from '../../blueprint/kind-syntax.ts';
import type { Problem } from '../../problem.ts';
import type { tagsSchema } from './auto-tag.ts';

const MAX_TAGS = 50;

/** These tags reach every resource, and a character that one service refuses would fail the deploy. */
export function awsTags(tags: ReadonlyMap<string, string>): {
  tags: [string, string][];
  warnings: Problem[];
} {
  const fitted = new Map<string, string>();
  const altered: string[] = [];
  for (const [name, value] of tags) {
    if (value === '') continue;
    const [key, text] = [fit(name, 128), fit(value, 256)];
    const isKept = fitted.size < MAX_TAGS && !/^aws:/i.test(key) && !fitted.has(key);
    if (isKept) fitted.set(key, text);
    if (!isKept || key !== name || text !== value) altered.push(`"${name}"`);
  }
  const warning = {
    code: 'tags_altered',
    message: `These tags were changed or left off, to fit AWS's rules: ${altered.slice(0, 20).join(', ')}.`,
    hint: 'AWS takes 50 tags, of letters, digits, spaces and _.:/=+-@, and no name that starts with "aws:".',
  };
  return { tags: [...fitted], warnings: altered.length > 0 ? [warning] : [] };
}

export function reviewAwsTags({ tags }: { tags?: z.infer<typeof tagsSchema> }): Remark[] {
  const [excerpt] = tags?.['disable-tags-for'] ?? [];
  if (excerpt === undefined) return [];
  const problem = {
    code: 'ignored_key',
    message: '"disable-tags-for" has no effect, because all of the grain\'s AWS resources get the same tags.',
    hint: 'Set "auto-tag: false", and tag the resources yourself.',
  };
  return [{ severity: 'warning', problem, path: ['tags', 'disable-tags-for'], excerpt }];
}

function fit(text: string, length: number): string {
  return text.slice(0, length).replace(/[^\p{L}\p{N} _.:/=+@-]/gu, '_');
}
