import { z } from 'zod';
import { demand, may } from '../../access/people/permissions.ts';
import { OperationKind } from '../../db/generated/enums.ts';
import { cancelOperation } from '../../environments/commands/cancel.ts';
import { submitOperation } from '../../environments/commands/submit.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { listOperations, readOperation, waitForOperation } from '../../environments/views/operations.ts';
import { findEarlierRevision } from '../../environments/views/rollback.ts';
import { auditReveal } from '../guard/audit.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import type { Waits } from '../waits.ts';
import { count, done, flag, idempotencyHeaders, repeatable, waitSeconds } from '../wire/fields.ts';
import { operationBody, readOperationRequest } from '../wire/operation-requests.ts';
import {
  operationDetailSchema,
  operationSchema,
  presentOperation,
  presentOperationDetail,
} from '../wire/operations.ts';
import { errorReplies, presentProblem, problemSchema } from '../wire/problems.ts';

const tags = ['Environments'];
const PAGE = 50;
const LONGEST_PAGE = 500;

const ofOperation = inEnvironment.extend({ operation: z.string().describe("The operation's id.") });
const operationList = z.object({ operations: z.array(operationSchema) }).meta({ id: 'OperationList' });
const rollback = z
  .union([z.object({ revision: z.number().int() }), z.object({ reason: problemSchema })])
  .meta({ id: 'Rollback' });

export function operationRoutes(api: Api, context: ServerContext, waits: Waits): void {
  api.post(
    `${ENVIRONMENT}/operations`,
    {
      config: { permission: 'operator', isStrict: true },
      schema: {
        operationId: 'startOperation',
        summary: 'Update, preview, reconcile, check for drift, or run an action',
        description:
          'It waits its turn behind the operations that are open. One that waits behind a change is checked only when it starts, and so may fail after its 202.',
        tags,
        params: inEnvironment,
        headers: idempotencyHeaders,
        body: operationBody,
        response: {
          202: z.object({ id: z.string() }).meta({ id: 'StartedOperation' }),
          ...errorReplies(404, 409, 413, 422),
        },
      },
    },
    async ({ params, body, headers, caller, place, space }, reply) => {
      const id = await submitOperation(context, space, params.id, {
        request: readOperationRequest(body, caller, place),
        actor: actorOf(caller),
        idempotencyKey: headers['idempotency-key'],
      });
      return reply.status(202).send({ id });
    },
  );

  api.get(
    `${ENVIRONMENT}/operations`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listOperations',
        summary: "List an environment's operations, newest first",
        tags,
        params: inEnvironment,
        querystring: pagingQuery('the actor or the comment').extend({
          kind: repeatable(z.enum(OperationKind)).optional(),
          take: count.max(LONGEST_PAGE).default(PAGE),
        }),
        response: { 200: operationList, ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => ({
      operations: itemsOf(reply, await listOperations(context, params.id, query)).map(presentOperation),
    }),
  );

  api.get(
    `${ENVIRONMENT}/rollback`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'getRollback',
        summary: 'See which revision a rollback would go back to',
        tags,
        params: inEnvironment,
        response: { 200: rollback, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      const earlier = await findEarlierRevision(context, params.id);
      return typeof earlier === 'number' ? { revision: earlier } : { reason: presentProblem(earlier) };
    },
  );

  api.get(
    `${ENVIRONMENT}/operations/:operation`,
    {
      config: { permission: 'viewer', audit: auditReveal },
      schema: {
        operationId: 'getOperation',
        summary: 'Read an operation, with what it does to each grain',
        tags,
        params: ofOperation,
        querystring: z.object({
          wait: waitSeconds('the operation has finished or needs a person'),
          reveal: flag.optional().describe("Show an action's sensitive outputs too."),
        }),
        response: { 200: operationDetailSchema, ...errorReplies(404) },
      },
    },
    async (request, reply) => {
      const { params, query } = request;
      if (query.wait) {
        await waitForOperation(context, params.id, params.operation, waits(reply, query.wait));
        await request.authorize();
      }
      const { caller, place } = request;
      if (query.reveal) demand(caller, 'owner', place, 'Revealing sensitive outputs');
      const reveal = { diffs: may(caller, 'owner', place), outputs: query.reveal ?? false };
      return presentOperationDetail(await readOperation(context, params.id, params.operation, reveal));
    },
  );

  api.post(
    `${ENVIRONMENT}/operations/:operation/cancel`,
    {
      config: { permission: 'operator', isStrict: true },
      schema: {
        operationId: 'cancelOperation',
        summary: 'Cancel an operation',
        description:
          'One that waits never starts. One that is under way has its runs stopped, and starts no more.',
        tags,
        params: ofOperation,
        response: { 202: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params, caller }, reply) => {
      await cancelOperation(context, params.id, params.operation, caller.email);
      return reply.status(202).send({});
    },
  );
}
