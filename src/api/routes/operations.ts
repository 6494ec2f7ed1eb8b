import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { listOperations, readOperation, waitForOperation } from '../../environments/views/operations.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import type { Waits } from '../waits.ts';
import { count, waitSeconds } from '../wire/fields.ts';
import { operationDetailSchema, operationSchema, presentOperation, presentStep } from '../wire/operations.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];
const PAGE = 50;
const LONGEST_PAGE = 500;

const operationList = z.object({ operations: z.array(operationSchema) }).meta({ id: 'OperationList' });

export function operationRoutes(api: Api, context: DatabaseContext, waits: Waits): void {
  api.get(
    `${ENVIRONMENT}/operations`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listOperations',
        summary: "List an environment's launch, updates, reconciles and ends, newest first",
        tags,
        params: inEnvironment,
        querystring: z.object({ skip: count.default(0), take: count.max(LONGEST_PAGE).default(PAGE) }),
        response: { 200: operationList, ...errorReplies(404) },
      },
    },
    async ({ params, query }) => ({
      operations: (await listOperations(context, params.id, query)).map(presentOperation),
    }),
  );

  api.get(
    `${ENVIRONMENT}/operations/:operation`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'getOperation',
        summary: 'Read an operation, with what it does to each grain',
        tags,
        params: inEnvironment.extend({ operation: z.string().describe("The operation's id.") }),
        querystring: z.object({ wait: waitSeconds('the operation has finished or needs a person') }),
        response: { 200: operationDetailSchema, ...errorReplies(404) },
      },
    },
    async (request, reply) => {
      const { params, query } = request;
      if (query.wait) {
        await waitForOperation(context, params.id, params.operation, waits(reply, query.wait));
        await request.authorize();
      }
      const operation = await readOperation(context, params.id, params.operation);
      return { ...presentOperation(operation), grains: operation.steps.map(presentStep) };
    },
  );
}
