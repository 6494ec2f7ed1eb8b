import { z } from 'zod';
import { flag, name } from './fields.ts';

export const allowanceFields = z.object({
  allowed_space_names: z.array(name).max(1000).optional(),
  all_spaces_allowed: flag.optional().describe('True unless allowed_space_names lists some.'),
});

export const shownAllowance = { allowed_space_names: z.array(z.string()), all_spaces_allowed: z.boolean() };

/** Undefined when the body says nothing of it. */
export function readAllowance(body: z.infer<typeof allowanceFields>): 'all' | string[] | undefined {
  const { allowed_space_names: names = [], all_spaces_allowed: all = names.length > 0 ? false : undefined } =
    body;
  return all === undefined ? undefined : all ? 'all' : names;
}
