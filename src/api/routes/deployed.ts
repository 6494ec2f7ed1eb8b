import { z } from 'zod';
import { slicePage } from '../../db/paging.ts';
import { protectEnvironment } from '../../environments/commands/protect.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { listActions, listResources } from '../../environments/views/deployed.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { inputSchema, presentInput } from '../wire/blueprints.ts';
import { flag, time } from '../wire/fields.ts';
import { acceptIfAwaiting, errorReplies, warningsField } from '../wire/problems.ts';

const shared = { tags: ['Environments'], params: inEnvironment };

const resourceSchema = z
  .object({
    grain_path: z.string(),
    grain_type: z.string(),
    resource_name: z.string().describe("A resource's address, or a host's name."),
    resource_type: z.string().describe('Such as `aws_instance` or `ansible_host`.'),
    resource_category: z.null(),
    status: z.null(),
    alias: z.null(),
    has_running_action: z.literal(false),
    custom_icon: z.null(),
    attributes: z
      .array(z.object({ name: z.string(), value: z.string() }))
      .describe('Sensitive ones are masked.'),
  })
  .meta({ id: 'Resource' });

/** Torque has these fields, and Grainyard nothing to put in them. */
const UNUSED = {
  resource_category: null,
  status: null,
  alias: null,
  has_running_action: false,
  custom_icon: null,
} as const;

const actionSchema = z
  .object({
    name: z.string(),
    grain: z.string(),
    description: z.string().nullable(),
    parameters: z.array(inputSchema),
    schedule: z.object({ cron: z.string(), timezone: z.string(), next_run_at: time.nullable() }).nullable(),
  })
  .meta({ id: 'Action' });

const protection = z.object({ enabled: z.boolean(), warnings: warningsField }).meta({ id: 'Protection' });

const protectionChange = z
  .object({ enabled: flag })
  .meta({ id: 'ProtectionChange', examples: [{ enabled: true }] });

export function deployedRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    `${ENVIRONMENT}/introspection`,
    {
      config: { permission: 'viewer' },
      schema: {
        ...shared,
        operationId: 'listResources',
        summary: "List what an environment's deploys have made or touched",
        querystring: pagingQuery("the name, the type or the grain's path"),
        response: { 200: z.array(resourceSchema), ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => {
      const page = slicePage(await listResources(context, params.id), query, ({ grain, name, type }) => [
        grain,
        name,
        type,
      ]);
      return itemsOf(reply, page).map(({ grain, kind, name, type, attributes }) => ({
        ...{ grain_path: grain, grain_type: kind, resource_name: name, resource_type: type },
        ...{ ...UNUSED, attributes },
      }));
    },
  );

  api.get(
    `${ENVIRONMENT}/actions`,
    {
      config: { permission: 'viewer' },
      schema: {
        ...shared,
        operationId: 'listActions',
        summary: "List the actions that an environment's deployed grains declare",
        response: {
          200: z.object({ actions: z.array(actionSchema) }).meta({ id: 'ActionList' }),
          ...errorReplies(404),
        },
      },
    },
    async ({ params, space }) => ({
      actions: (await listActions(context, space.id, params.id)).map((action) => ({
        name: action.name,
        grain: action.grain,
        description: action.description ?? null,
        parameters: action.parameters.map(presentInput),
        schedule: action.schedule
          ? { ...action.schedule, next_run_at: action.dueAt?.toISOString() ?? null }
          : null,
      })),
    }),
  );

  api.put(
    `${ENVIRONMENT}/protection`,
    {
      config: { permission: 'owner', isStrict: true },
      schema: {
        ...shared,
        operationId: 'setProtection',
        summary: 'Protect an environment, or stop doing so',
        description: 'While it is on, nothing ends the environment or removes a grain, a schedule included.',
        body: protectionChange,
        response: {
          200: protection,
          202: protection,
          ...errorReplies(404, 409, 422),
        },
      },
    },
    async ({ params, body, caller }, reply) => {
      const approvals = await protectEnvironment(context, params.id, body.enabled, caller);
      return { enabled: body.enabled && approvals.length === 0, ...acceptIfAwaiting(reply, approvals) };
    },
  );
}
