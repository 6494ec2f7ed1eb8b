import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifySerializerCompiler,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';
import { ResponseSerializationError, type ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { stringifyJson } from '../json-text.ts';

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

/** PUT reads null and "" as Torque's clients mean them, which is "not given". So it takes PATCH to clear a field. */
export const PATCH = { method: 'PATCH', isStrict: true } as const;

/** One of the two routes that edit a record. */
export interface Edit<Body> {
  method: 'PUT' | 'PATCH';
  isStrict?: true;
  operationId: string;
  summary: string;
  body: Body;
}

/** Holds each reply to its route's schema. That is compiled when first used, so an unused route costs no memory. */
export const serializeReplies: FastifySerializerCompiler<z.ZodType> = ({ schema, method, url }) => {
  let compiled: z.ZodType | undefined;
  return (reply) => {
    const { data, error } = (compiled ??= z.compile(schema)).safeParse(reply);
    if (error) throw new ResponseSerializationError(method, url, { cause: error });
    return stringifyJson(data);
  };
};
