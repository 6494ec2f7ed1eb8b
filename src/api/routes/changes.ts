import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { listChanges } from '../../environments/views/changes.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { count, givenTime, text, time } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const PAGE = 100;
const LONGEST_PAGE = 1000;

const changeSchema = z
  .object({
    time,
    environment_id: z.string(),
    environment_name: z.string(),
    operation_id: z.string(),
    actor: z.string().describe('Who asked for the operation.'),
    grain: z.string(),
    target: z.string().describe("A host, or a resource's address."),
    summary: z.string().describe('The task, or what was done to the resource.'),
  })
  .meta({ id: 'Change' });

export function changeRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    `${SPACE}/changes`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'listChanges',
        summary: 'List what has changed across a space, newest first',
        description: 'A Space Member gets the changes of the environments that they may see.',
        tags: ['Environments'],
        params: inSpace,
        querystring: z.object({
          target: text(1000).optional(),
          actor: text(1000).toLowerCase().optional(),
          environment_id: text(1000).optional(),
          from: givenTime.optional(),
          to: givenTime.optional().describe('Changes at this very time are left out.'),
          skip: count.default(0),
          take: count.max(LONGEST_PAGE).default(PAGE),
        }),
        response: {
          200: z.object({ changes: z.array(changeSchema) }).meta({ id: 'ChangeList' }),
          ...errorReplies(404),
        },
      },
    },
    async ({ query: { skip, take, environment_id: environmentId, ...filter }, caller, space }) => {
      const changes = await listChanges(context, space, { ...filter, environmentId, caller }, { skip, take });
      return {
        changes: changes.map(({ at, environment, run, actor, target, summary, ...change }) => ({
          time: at.toISOString(),
          environment_id: change.environmentId,
          environment_name: environment.name,
          operation_id: run.operationId,
          ...{ actor, grain: run.grainPath, target, summary },
        })),
      };
    },
  );
}
