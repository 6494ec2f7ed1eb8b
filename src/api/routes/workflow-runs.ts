import { z } from 'zod';
import { setEnabled } from '../../catalog/listings.ts';
import type { ServerContext } from '../../environments/context.ts';
import { countEnvironments, listEnvironments } from '../../environments/views/list.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { bounded, statusesNamed } from '../wire/environment-queries.ts';
import { listItemSchema, presentListItem } from '../wire/environments.ts';
import { agreed, done, flag, name, oneOf, repeatable } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const shared = { tags: ['Workflows'], params: inSpace };

const enabling = z
  .object({
    blueprint_name: name,
    repository_name: name.optional().describe('Needed when several repositories have the name.'),
    space_name: name.optional(),
    launch_allowed: flag,
  })
  .meta({ id: 'WorkflowEnabling', examples: [{ blueprint_name: 'backup', launch_allowed: true }] });

const runsQuery = pagingQuery("the run's name").extend({
  workflow_name: name.optional(),
  repository_name: name.optional(),
  environment_id: name.optional().describe('The environment that the runs are bound to.'),
  status: repeatable(oneOf(['In Progress', 'Success', 'Failed'])).optional(),
});

export function workflowRunRoutes(api: Api, context: ServerContext): void {
  api.put(
    `${SPACE}/catalog/launch_allowed`,
    {
      config: { permission: 'space_admin' },
      schema: {
        ...shared,
        operationId: 'enableWorkflow',
        summary: 'Enable a workflow, or disable it',
        description: 'Its triggers then run it with the rights of whoever enabled it last.',
        body: enabling,
        response: { 200: done, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ body, caller, space }) => {
      agreed('space_name', space.name, body.space_name);
      const ref = { name: body.blueprint_name, repository: body.repository_name };
      await setEnabled(context.catalog, space, ref, body.launch_allowed ? caller : null);
      return {};
    },
  );

  api.get(
    `${SPACE}/workflow_runs`,
    {
      config: { permission: 'reader', isStrict: true },
      schema: {
        ...shared,
        operationId: 'listWorkflowRuns',
        summary: 'List the runs of workflows, newest first',
        querystring: runsQuery,
        response: { 200: z.array(listItemSchema), ...errorReplies(404) },
      },
    },
    async ({ query, caller, space }, reply) => {
      const filter = {
        caller,
        runs: 'only' as const,
        name: query.search,
        blueprintName: query.workflow_name,
        repositoryName: query.repository_name,
        boundTo: query.environment_id,
        statuses: query.status && statusesNamed(query.status),
      };
      const page = {
        skip: query.skip ?? 0,
        take: bounded(query.take),
        sortBy: 'startedAt',
        direction: 'desc',
      } as const;
      const [items, total] = await Promise.all([
        listEnvironments(context, space, filter, page),
        countEnvironments(context, space, filter),
      ]);
      return itemsOf(reply, { items, total }).map((run) => presentListItem(run, space.name));
    },
  );
}
