import { z } from 'zod';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { listStates, readState } from '../../runs/store/state.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { flag, time } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Runs'];

const stateList = z
  .object({
    states: z.array(
      z.object({
        grain: z.string(),
        run: z.string(),
        recovery: z.boolean().describe('It was rescued after its run had closed.'),
        current: z.boolean().describe("The grain's next run starts from it."),
        saved_at: time,
      }),
    ),
  })
  .meta({ id: 'StateList' });

export function stateRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    `${ENVIRONMENT}/states`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listStates',
        summary: 'List the stored Terraform states, newest first',
        tags,
        params: inEnvironment,
        querystring: pagingQuery("the grain's path"),
        response: { 200: stateList, ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => {
      const all = await listStates(context, params.id);
      const states = itemsOf(
        reply,
        slicePage(all, query, ({ grainPath }) => [grainPath]),
      );
      return {
        states: states.map(({ grainPath, runId, recovery, current, savedAt }) => ({
          grain: grainPath,
          run: runId,
          recovery,
          current,
          saved_at: savedAt.toISOString(),
        })),
      };
    },
  );

  api.get(
    `${ENVIRONMENT}/runs/:run/state`,
    {
      config: { permission: 'space_admin', audit: () => 'getState' },
      schema: {
        operationId: 'getState',
        summary: 'Download the state that a run saved',
        description: 'State holds secrets, and nothing in it is masked.',
        tags,
        params: inEnvironment.extend({ run: z.string() }),
        querystring: z.object({
          recovery: flag.optional().describe('The version that was rescued after the run had closed.'),
        }),
        response: {
          200: { description: 'The state file.', content: { 'text/plain': { schema: z.string() } } },
          ...errorReplies(404),
        },
      },
    },
    async ({ params, query }, reply) => {
      return reply
        .type('text/plain; charset=utf-8')
        .send(await readState(context, params.id, params.run, query.recovery ?? false));
    },
  );
}
