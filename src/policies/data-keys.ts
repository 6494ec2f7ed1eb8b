import { z } from 'zod';
import type { RegoPolicy } from '../db/generated/client.ts';

const dataRef = z.object({
  type: z.literal('ref'),
  value: z.tuple(
    [
      z.object({ type: z.literal('var'), value: z.literal('data') }),
      z.object({ type: z.literal('string'), value: z.string() }),
    ],
    z.unknown(),
  ),
});

/** Each KEY that a part of OPA's syntax tree reads as `data.KEY`. */
export function findDataKeys(node: unknown): string[] {
  if (typeof node !== 'object' || node === null) return [];
  const key =
    'type' in node && node.type === 'ref' ? dataRef.safeParse(node).data?.value[1].value : undefined;
  return [...(key === undefined ? [] : [key]), ...Object.values(node).flatMap(findDataKeys)];
}

/** A rule that reads one of these is undefined, so it never objects. */
export function missingKeys({ dataKeys, data }: Pick<RegoPolicy, 'dataKeys' | 'data'>): string[] {
  const given = JSON.parse(data) as object;
  return dataKeys.filter((key) => !Object.hasOwn(given, key));
}
