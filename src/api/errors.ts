import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { hasZodFastifySchemaValidationErrors } from 'fastify-type-provider-zod';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { type Problem, Refusal, type RefusalReason } from '../problem.ts';
import { MAX_BODY_BYTES } from './requests.ts';
import { presentProblem } from './wire/problems.ts';

const STATUS: Record<RefusalReason, number> = {
  malformed: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  stale: 412,
  too_large: 413,
  invalid: 422,
  too_many: 429,
};

export function replyToError(
  error: FastifyError | Error,
  request: FastifyRequest,
  reply: FastifyReply,
): void {
  const refusal = asRefusal(error, request);
  if (refusal) {
    send(reply, STATUS[refusal.reason], refusal.message, refusal.problems);
    return;
  }
  const isUnavailable = isDatabaseUnavailable(error);
  request.log[isUnavailable ? 'warn' : 'error']({ err: error }, 'a request failed');
  const problem = isUnavailable
    ? { code: 'database_unavailable', message: 'The database cannot be reached.', hint: 'Try again shortly.' }
    : {
        code: 'internal_error',
        message: 'Grainyard failed unexpectedly.',
        hint: `Its log has the cause, under ${request.id}.`,
      };
  send(reply, isUnavailable ? 503 : 500, problem.message, [problem]);
}

export function replyToUnknownRoute(request: FastifyRequest, reply: FastifyReply): void {
  const message = `There is no route ${request.method} ${request.url.replace(/\?.*/, '')}.`;
  send(reply, 404, message, [{ code: 'route_not_found', message, hint: '/docs lists the routes.' }]);
}

function asRefusal(error: FastifyError | Error, request: FastifyRequest): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (hasZodFastifySchemaValidationErrors(error)) {
    const problems = error.validation.slice(0, 100).map(({ instancePath, message = 'invalid' }) => {
      const path = instancePath.slice(1).replaceAll('/', '.') || (error.validationContext ?? 'body');
      const missing = message.endsWith('received undefined');
      return {
        code: 'invalid_request',
        path,
        message: missing ? `"${path}" is required.` : `"${path}": ${message}`,
      };
    });
    const oneForEachField = new Map(problems.map((problem) => [problem.path, problem]));
    return new Refusal('malformed', [...oneForEachField.values()]);
  }
  const status = 'statusCode' in error ? (error.statusCode ?? 500) : 500;
  if (status === 413) {
    const { bodyLimit } = request.routeOptions;
    return new Refusal('too_large', {
      code: 'body_too_large',
      message: `The body is over this route's limit of ${String(bodyLimit / 1024)} KiB.`,
      hint: bodyLimit === MAX_BODY_BYTES ? 'A blueprint may be 1 MiB at most.' : undefined,
    });
  }
  return status < 500
    ? new Refusal('malformed', { code: 'invalid_request', message: error.message })
    : undefined;
}

function send(reply: FastifyReply, status: number, message: string, problems: Problem[]): void {
  void reply
    .status(status)
    .header('x-request-id', reply.request.id)
    .type('application/json')
    .send({ message, errors: problems.map(presentProblem) });
}
