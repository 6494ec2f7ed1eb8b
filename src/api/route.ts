import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export const SPACE = '/spaces/:space';
export const ENVIRONMENT = `${SPACE}/environments/:id`;

export const inSpace = z.object({ space: z.string().meta({ examples: ['default'] }) });
export const namedInSpace = inSpace.extend({ name: z.string() });
export const inEnvironment = inSpace.extend({ id: z.string().describe("The environment's id.") });
