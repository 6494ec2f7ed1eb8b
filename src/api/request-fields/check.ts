import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { Api } from '../route.ts';
import { mayBeEmptied } from '../wire/fields.ts';
import { presentProblem } from '../wire/problems.ts';
import { fieldNamesOf, type IsUnset, matchFields } from './match.ts';
import type { Meaning } from './meanings.ts';
import { checkUnknownFields, type FieldRules, refuseUnknownFields, refuseUnknownFilters } from './unknown.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /**
     * For a route that changes what is deployed, or previews such a change. It refuses more unknown fields than other
     * routes do, and its reply names the rest under `warnings`.
     */
    deployment?: 'changes' | 'previews';
    /**
     * For a route that Torque does not have, and so none of its clients call. It refuses every unknown field, and does
     * not take "", which may be a pipeline's unset variable, for a field that was left out.
     */
    isStrict?: true;
    /** For a route of Torque's that is strict only about some unknown fields: those whose names match. */
    isStrictAbout?: RegExp;
  }
}

const NO_FIELDS = z.object({});

/** The parameters of a list that may be empty, as Torque's clients send them. None of them selects by an exact value. */
const MAY_BE_EMPTY = new Set([
  ...['name', 'environment_name', 'sandbox_name', 'search', 'filter', 'sub_type', 'only_favorites'],
  ...['count', 'skip', 'take', 'paging_info.skip', 'paging_info.take', 'sort_by', 'sort_by_direction'],
  ...['after', 'before', 'offset', 'follow', 'wait', 'reveal', 'recovery'],
]);

/** Sees to it that no field of a request is dropped if that would change what the request means. */
export function checkRequestFields(api: Api): void {
  const ignored = new WeakMap<FastifyRequest, Problem[]>();

  api.addHook('preValidation', (request, _reply, done) => {
    if (isList(request)) checkFilters(request);
    else ignored.set(request, checkFields(request));
    done();
  });

  api.addHook('preSerialization', (request, { statusCode }, payload: { warnings?: object[] }, done) => {
    const added = request.routeOptions.config.deployment && statusCode < 300 ? ignored.get(request) : [];
    if (!added?.length) done(null, payload);
    else done(null, { ...payload, warnings: [...(payload.warnings ?? []), ...added.map(presentProblem)] });
  });
}

/** A read whose path does not end in the name of one thing. */
function isList(request: FastifyRequest): boolean {
  return isRead(request) && !/\/(:\w+|me|editable)$/.test(request.routeOptions.url ?? '');
}

function isRead({ method }: FastifyRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}

function checkFilters(request: FastifyRequest): void {
  // No server reads the body of a GET. Some clients send `{}` or `null` there.
  if (Number(request.headers['content-length']) > 'null'.length) {
    throw new Refusal('malformed', {
      code: 'invalid_request',
      message: 'A list takes its filters in the URL, and this request has a body.',
      hint: 'With curl, add -G.',
    });
  }
  const { matched, unknown } = matchFields(schemasOf(request).query, request.query as Json, isUnsetFilter);
  refuseUnknownFilters(unknown);
  request.query = matched;
}

const isUnsetFilter: IsUnset = (name, value, schema) => {
  // jQuery and others add `_` to get past caches.
  if (name === '_') return true;
  if (!schema || ![value].flat().includes('')) return false;
  if (value === '' && MAY_BE_EMPTY.has(name)) return true;
  throw new Refusal('malformed', {
    code: 'empty_filter',
    path: name,
    message: `The filter "${name}" is empty.`,
    hint: 'Give it a value, or leave it out to list everything.',
  });
};

function checkFields(request: FastifyRequest): Problem[] {
  const schemas = schemasOf(request);
  const given = (request.body ?? {}) as Json;
  if (Array.isArray(given) && given.length > 0)
    throw new Refusal('malformed', { code: 'invalid_request', message: 'The body must be a JSON object.' });
  const parameters = isRead(request) ? (request.query as Json) : withBareFlags(request);
  const { isStrict, isStrictAbout } = request.routeOptions.config;
  const isUnset = isStrict ? isNullField : isUnsetField;
  const query = matchFields(schemas.query, parameters, isUnset);
  // Torque's clients put the parameters of some routes that take no body into one.
  const takesBody = schemas.body !== NO_FIELDS;
  const body = matchFields(takesBody ? schemas.body : schemas.query, given, isUnset);
  const moved = !takesBody && isJsonObject(body.matched) ? body.matched : {};
  request.query = { ...moved, ...(query.matched as JsonObject) };
  request.body = body.matched;

  refuseUnknownFields(
    [...query.unknown, ...body.unknown].filter(({ name }) => isStrict ?? isStrictAbout?.test(name)),
  );

  const rulesWith = (part: 'body' | 'query'): FieldRules => ({
    refused: refusedMeanings(request),
    params: request.params as FieldRules['params'],
    elsewhere: { part, names: fieldNamesOf(schemas[part]) },
  });
  return [
    ...checkUnknownFields(query.unknown, rulesWith('body')),
    ...checkUnknownFields(body.unknown, rulesWith('query')),
  ];
}

/** Clients send null for a field that they do not give. Only a few fields give it a meaning. */
const isNullField: IsUnset = (_name, value, schema) => value === null && !(schema && acceptsNull(schema));

/** Torque's clients also send "" for that. */
const isUnsetField: IsUnset = (name, value, schema) =>
  (value === '' && !(schema && mayBeEmptied.has(schema))) || isNullField(name, value, schema);

function acceptsNull(schema: z.core.$ZodType): boolean {
  return schema instanceof z.ZodOptional ? acceptsNull(schema.unwrap()) : schema instanceof z.ZodNullable;
}

/** `?dry_run` with no value is a flag that is on. */
function withBareFlags(request: FastifyRequest): Json {
  const bare = (request.url.split('?')[1] ?? '').split('&').filter((part) => /^[\w-]+$/.test(part));
  return { ...(request.query as object), ...Object.fromEntries(bare.map((name) => [name, 'true'])) };
}

function refusedMeanings(request: FastifyRequest): Meaning[] {
  const { deployment } = request.routeOptions.config;
  if (deployment === 'changes') return ['preview', 'narrowing', 'redirection'];
  if (deployment === 'previews') return ['narrowing', 'redirection'];
  return isRead(request) ? [] : ['preview'];
}

function schemasOf({ routeOptions: { schema } }: FastifyRequest): Record<'query' | 'body', z.ZodType> {
  return {
    query: (schema?.querystring ?? NO_FIELDS) as z.ZodType,
    body: (schema?.body ?? NO_FIELDS) as z.ZodType,
  };
}
