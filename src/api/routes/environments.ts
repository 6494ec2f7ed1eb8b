import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { demand } from '../../access/people/permissions.ts';
import { endEnvironment } from '../../environments/commands/end.ts';
import { confineLaunch, launch } from '../../environments/commands/launch.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { readEnvironment } from '../../environments/views/detail.ts';
import { waitUntilSettled } from '../../environments/views/environment.ts';
import { readOutputs } from '../../environments/views/outputs.ts';
import { startRun } from '../../workflows/start-run.ts';
import { auditReveal } from '../guard/audit.ts';
import { isFromProvider } from '../provider.ts';
import { type Api, ENVIRONMENT, inEnvironment, inSpace, SPACE } from '../route.ts';
import type { Waits } from '../waits.ts';
import { environmentSchema, presentEnvironment } from '../wire/environments.ts';
import { flag, idempotencyHeaders, waitSeconds } from '../wire/fields.ts';
import { asLaunchOrRun, launchOrRunBody, launchReply, readLaunch } from '../wire/launch.ts';
import { acceptedSchema, errorReplies, presentProblem } from '../wire/problems.ts';

const tags = ['Environments'];

export const wait = waitSeconds('the environment has settled');

const outputsSchema = z
  .record(z.string(), z.unknown())
  .meta({ id: 'Outputs', examples: [{ url: 'https://app.example.com', replicas: 3, zones: ['a', 'b'] }] });

const END = {
  operationId: 'endEnvironment',
  summary: 'End an environment',
  permission: 'operator',
  description: 'Cancels what runs, then destroys in reverse order. After a failed teardown it tries again.',
} as const;
const ENDINGS = [
  { url: ENVIRONMENT, action: 'end', ...END },
  {
    url: `${ENVIRONMENT}/release`,
    action: 'release',
    permission: 'developer',
    operationId: 'releaseEnvironment',
    summary: 'End an environment without teardown',
  },
  { url: `${SPACE}/sandbox/:id`, action: 'end', ...END, hide: true },
  {
    url: `${SPACE}/environments/force/:id`,
    action: 'force_end',
    permission: 'developer',
    operationId: 'forceEndEnvironment',
    summary: 'Give up on teardown',
    description: "The grains' states record what was left.",
  },
] as const;

/** Reads an environment, once it has settled or the seconds have passed. */
export async function replyWithEnvironment(
  context: ServerContext,
  waits: Waits,
  reply: FastifyReply,
  id: string,
  seconds?: number,
): Promise<z.infer<typeof environmentSchema>> {
  await holdUntilSettled(context, waits, reply, id, seconds);
  const { request } = reply;
  return presentEnvironment(await readEnvironment(context, request.space, id), request);
}

async function holdUntilSettled(
  context: ServerContext,
  waits: Waits,
  reply: FastifyReply,
  id: string,
  seconds = 0,
): Promise<void> {
  if (seconds === 0) return;
  const { request } = reply;
  await waitUntilSettled(context, request.space, id, waits(reply, seconds));
  await request.authorize();
}

export function environmentRoutes(api: Api, context: ServerContext, waits: Waits): void {
  for (const path of ['environments', 'sandbox']) {
    api.post(
      `${SPACE}/${path}`,
      {
        config: { permission: 'member', deployment: 'changes' },
        // The provider reads this reply as a map of texts. With a list in it, it would lose track of the environment.
        preSerialization(request, { statusCode }, payload, done) {
          const isForProvider = statusCode === 202 && isFromProvider(request);
          done(null, isForProvider ? { ...(payload as object), warnings: undefined } : payload);
        },
        schema: {
          operationId: 'launchEnvironment',
          summary: 'Launch an environment, or run a workflow',
          description: 'Once it is accepted, no crash loses it. A refused launch runs and stores nothing.',
          hide: path === 'sandbox',
          tags,
          params: inSpace,
          headers: idempotencyHeaders,
          body: launchOrRunBody,
          response: { 202: launchReply, ...errorReplies(404, 409, 413, 422) },
        },
      },
      async ({ body, headers, log, space, caller }, reply) => {
        const wanted = await confineLaunch(context.catalog, space, caller, readLaunch(body, caller.email));
        const key = headers['idempotency-key'];
        const { id, operationId, warnings } = await asLaunchOrRun(
          body,
          wanted,
          (request) => launch(context, space, request, caller, key),
          (request) => startRun(context, space, request, caller, key),
        );
        reply.request.environmentId = id;
        log.info({ environment: id }, 'launch accepted');
        return reply.status(202).send({
          operation_id: operationId,
          ticket_id: id,
          id,
          ...(warnings.length > 0 && { warnings: warnings.map(presentProblem) }),
        });
      },
    );
  }

  api.get(
    ENVIRONMENT,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'getEnvironment',
        summary: 'Read an environment',
        tags,
        params: inEnvironment,
        querystring: z.object({ wait }),
        response: { 200: environmentSchema, ...errorReplies(404) },
      },
    },
    ({ params, query }, reply) => replyWithEnvironment(context, waits, reply, params.id, query.wait),
  );

  api.get(
    `${ENVIRONMENT}/outputs`,
    {
      config: { permission: 'viewer', audit: auditReveal },
      schema: {
        operationId: 'getOutputs',
        summary: "Read an environment's outputs, with their real types",
        description:
          'The reply is 409 until the environment has settled, and when a failure has left it with no outputs.',
        tags,
        params: inEnvironment,
        querystring: z.object({ wait, reveal: flag.optional().describe('Show sensitive values too.') }),
        response: { 200: outputsSchema, ...errorReplies(404, 409) },
      },
    },
    async (request, reply) => {
      const { params, query, space } = request;
      const { reveal = false } = query;
      await holdUntilSettled(context, waits, reply, params.id, query.wait);
      if (reveal) demand(request.caller, 'owner', request.place, 'Revealing sensitive outputs');
      return readOutputs(context, space, params.id, reveal);
    },
  );

  for (const { url, action, permission, ...about } of ENDINGS) {
    api.delete(
      url,
      {
        config: { permission, deployment: 'changes' },
        schema: {
          ...about,
          tags,
          params: inEnvironment,
          response: { 202: acceptedSchema, ...errorReplies(404, 409) },
        },
      },
      async ({ params, caller }, reply) => {
        const id = await endEnvironment(context, params.id, action, actorOf(caller), caller);
        return reply.status(202).send({ operation_id: id });
      },
    );
  }
}
