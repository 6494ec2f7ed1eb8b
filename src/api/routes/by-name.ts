import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { may } from '../../access/people/permissions.ts';
import { findNamed, launchOrUpdate } from '../../environments/commands/by-name.ts';
import { endEnvironment } from '../../environments/commands/end.ts';
import { confineLaunch } from '../../environments/commands/launch.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { Refusal } from '../../problem.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import type { Waits } from '../waits.ts';
import { environmentSchema } from '../wire/environments.ts';
import { agreed, flag, name } from '../wire/fields.ts';
import { launchBody, readLaunch } from '../wire/launch.ts';
import { acceptedSchema, errorReplies, presentProblem, warningsField } from '../wire/problems.ts';
import { replyWithEnvironment, wait } from './environments.ts';

const BY_NAME = `${SPACE}/environments/by-name/:name`;
const shared = {
  tags: ['Environments'],
  params: inSpace.extend({ name: name.describe("The environment's name.") }),
};

const body = launchBody
  .extend({
    allow_removal: flag.optional().describe('Lets an update destroy the grains that it no longer has.'),
  })
  .meta({
    id: 'NamedLaunch',
    examples: [{ blueprint_name: 'static-site', inputs: {}, duration: 'P1D', allow_removal: true }],
  });

const accepted = z
  .object({ id: z.string(), operation_id: z.string(), warnings: warningsField })
  .meta({ id: 'NamedLaunched' });

export function byNameRoutes(api: Api, context: ServerContext, waits: Waits): void {
  const { prisma } = context.db;

  /** Looked up once, so that a request that waits keeps its environment when that ends. */
  async function environmentOf({ environmentId, params, caller }: FastifyRequest): Promise<string> {
    if (environmentId !== undefined) return environmentId;
    const named = params as Record<'space' | 'name', string>;
    const space = await prisma.space.findUnique({ where: { name: named.space } });
    // The guard refuses those, without telling whether the space exists.
    if (!space || !may(caller, 'reader', { spaceId: space.id })) return '';
    const found = await findNamed(prisma, space, named.name.trim(), caller);
    if (found) return found.id;
    throw new Refusal('not_found', {
      code: 'environment_not_found',
      message: `The space "${space.name}" has no live environment named "${named.name}" that you may see.`,
    });
  }

  api.put(
    BY_NAME,
    {
      config: { permission: 'member', isStrict: true },
      schema: {
        ...shared,
        operationId: 'putEnvironmentByName',
        summary: 'Launch an environment, or update the live one of that name',
        description:
          "An update moves to the body's ref and inputs, and renews the duration. It replaces an earlier request of this route that still waits.",
        body,
        response: { 202: accepted, ...errorReplies(404, 409, 413, 422) },
      },
    },
    async (request, reply) => {
      const { params, body, space, caller } = request;
      const asked = await confineLaunch(context.catalog, space, caller, readLaunch(body, caller.email));
      agreed('environment_name', params.name, asked.name);
      const named = { ...asked, name: params.name, allowRemoval: body.allow_removal ?? false };
      const { id, operationId, warnings } = await launchOrUpdate(context, space, named, caller);
      request.environmentId = id;
      return reply.status(202).send({
        ...{ id, operation_id: operationId },
        warnings: warnings.length > 0 ? warnings.map(presentProblem) : undefined,
      });
    },
  );

  api.get(
    BY_NAME,
    {
      config: { permission: 'viewer', environmentOf, isStrict: true },
      schema: {
        ...shared,
        operationId: 'getEnvironmentByName',
        summary: 'Read the live environment of that name',
        querystring: z.object({ wait }),
        response: { 200: environmentSchema, ...errorReplies(404, 409) },
      },
    },
    async (request, reply) =>
      replyWithEnvironment(context, waits, reply, await environmentOf(request), request.query.wait),
  );

  api.delete(
    BY_NAME,
    {
      config: { permission: 'operator', environmentOf, isStrict: true },
      schema: {
        ...shared,
        operationId: 'endEnvironmentByName',
        summary: 'End the live environment of that name',
        response: {
          202: acceptedSchema.extend({ id: z.string() }).meta({ id: 'NamedEnd' }),
          ...errorReplies(404, 409),
        },
      },
    },
    async (request, reply) => {
      const id = await environmentOf(request);
      const operationId = await endEnvironment(context, id, 'end', actorOf(request.caller), request.caller);
      return reply.status(202).send({ id, operation_id: operationId });
    },
  );
}
