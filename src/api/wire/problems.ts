import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Problem } from '../../problem.ts';

export const problemSchema = z
  .object({
    name: z.string().describe('The code in words.'),
    code: z.string().describe('Stable, for programs.'),
    message: z.string(),
    hint: z.string().optional().describe('How to fix it.'),
    path: z.string().optional().describe('The field, key or grain that it concerns.'),
    line: z.number().int().optional(),
    column: z.number().int().optional(),
  })
  .meta({ id: 'Problem' });

/** For the reply of a route that changes what is deployed. */
export const warningsField = z
  .array(problemSchema)
  .optional()
  .describe('What the caller should know, such as a field that was ignored. Absent when there is nothing.');

export const acceptedSchema = z
  .object({
    operation_id: z
      .string()
      .optional()
      .describe('The operation that carries out the request, if there is one.'),
    warnings: warningsField,
  })
  .meta({ id: 'Accepted', description: 'Done, or under way.' });

const errorSchema = z.object({ message: z.string(), errors: z.array(problemSchema) }).meta({
  id: 'Error',
  examples: [
    {
      message: 'There is no space "defualt".',
      errors: [
        {
          name: 'Space not found',
          code: 'space_not_found',
          message: 'There is no space "defualt".',
          hint: 'Did you mean "default"?',
        },
      ],
    },
  ],
});

const MEANING = {
  400: 'The request is malformed.',
  401: 'The token is missing or wrong.',
  403: "The token's role does not allow it.",
  404: 'Something that the request names does not exist.',
  409: 'The request conflicts with what is there.',
  412: 'The record no longer has the version that `If-Match` names.',
  413: 'The body is too large.',
  422: 'The request is understood, but cannot be carried out.',
  429: 'Too many requests. `Retry-After` says how many seconds to wait.',
  503: 'The database cannot be reached.',
};

/** A route's error replies: those that any route may give, and the ones named. */
export function errorReplies(...statuses: (404 | 409 | 412 | 413 | 422)[]): Record<number, unknown> {
  return Object.fromEntries(
    ([400, 401, 403, ...statuses, 503] as const).map((status) => [status, errorReply(status)]),
  );
}

export function errorReply(status: keyof typeof MEANING): object {
  return { description: MEANING[status], content: { 'application/json': { schema: errorSchema } } };
}

export function presentProblem(problem: Problem): z.infer<typeof problemSchema> {
  const words = problem.code.replaceAll('_', ' ');
  return { name: words.charAt(0).toUpperCase() + words.slice(1), ...problem };
}

/** Makes the reply a 202 if there are approvals to wait for, and gives its `warnings`. */
export function acceptIfAwaiting(
  reply: FastifyReply,
  approvals: Problem[],
): { warnings?: z.infer<typeof warningsField> } {
  if (approvals.length === 0) return {};
  reply.code(202);
  return { warnings: approvals.map(presentProblem) };
}
