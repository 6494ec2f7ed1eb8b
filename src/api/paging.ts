import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Paged } from '../db/paging.ts';
import { count, text } from './wire/fields.ts';

export const TOTAL_HEADER = 'x-total-count';

/** The query of a list. `searched` completes "Part of …". */
export function pagingQuery(searched: string): z.ZodObject<{
  skip: z.ZodOptional<typeof count>;
  take: z.ZodOptional<typeof count>;
  search: z.ZodOptional<z.ZodString>;
}> {
  return z.object({
    skip: count.optional().describe('How many to leave out at the start.'),
    take: count.optional().describe('How many to give. The header X-Total-Count says how many match.'),
    search: text(1000).trim().optional().describe(`Part of ${searched}, in any letter case.`),
  });
}

/** Gives the page's items, and puts its total into the reply's header. */
export function itemsOf<T>(reply: FastifyReply, { items, total }: Paged<T>): T[] {
  reply.header(TOTAL_HEADER, total);
  return items;
}
