import { z } from 'zod';
import type { ServerContext } from '../../environments/context.ts';
import { countEnvironments, listEnvironments } from '../../environments/views/list.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { listQuery, pagedQuery, readListQuery, readPagedQuery } from '../wire/environment-queries.ts';
import { listItemSchema, presentListItem } from '../wire/environments.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];

const pageSchema = z
  .object({
    environment_list: z.array(listItemSchema),
    paging_info: z.object({
      full_count: z.number().int(),
      requested_page: z.number().int(),
      total_pages: z.number().int(),
    }),
  })
  .meta({ id: 'EnvironmentPage' });

export function environmentListRoutes(api: Api, context: ServerContext): void {
  api.get(
    `${SPACE}/environments`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'listEnvironments',
        summary: 'List environments, newest first',
        tags,
        params: inSpace,
        querystring: listQuery,
        response: { 200: z.array(listItemSchema), ...errorReplies(404) },
      },
    },
    async ({ query, caller, space }) => {
      const environments = await listEnvironments(context, space, ...readListQuery(query, caller));
      return environments.map((environment) => presentListItem(environment, space.name));
    },
  );

  api.get(
    `${SPACE}/environments/v2`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'pageEnvironments',
        summary: 'List environments, a page at a time',
        tags,
        params: inSpace,
        querystring: pagedQuery,
        response: { 200: pageSchema, ...errorReplies(404) },
      },
    },
    async ({ query, caller, space }) => {
      const [filter, page] = readPagedQuery(query, caller);
      const [environments, total] = await Promise.all([
        listEnvironments(context, space, filter, page),
        countEnvironments(context, space, filter),
      ]);
      return {
        environment_list: environments.map((environment) => presentListItem(environment, space.name)),
        paging_info: {
          full_count: total,
          requested_page: Math.floor(page.skip / page.take) + 1,
          total_pages: Math.ceil(total / page.take),
        },
      };
    },
  );
}
