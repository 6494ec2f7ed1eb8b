import type { FastifySerializerCompiler } from 'fastify';
import { ResponseSerializationError } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { stringifyJson } from '../json-text.ts';

/** Holds each reply to its route's schema. That is compiled when first used, so an unused route costs no memory. */
export const serializeReplies: FastifySerializerCompiler<z.ZodType> = ({ schema, method, url }) => {
  let compiled: z.ZodType | undefined;
  return (reply) => {
    const { data, error } = (compiled ??= z.compile(schema)).safeParse(reply);
    if (error) throw new ResponseSerializationError(method, url, { cause: error });
    return stringifyJson(data);
  };
};
