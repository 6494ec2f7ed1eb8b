import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Permission } from '../../access/people/permissions.ts';
import { listRepositories, pickRepository } from '../../catalog/repositories.ts';
import type { ServerContext } from '../../environments/context.ts';
import {
  dependentsOfGroup,
  dependentsOfServiceAccount,
  dependentsOfSpace,
  dependentsOfUser,
} from '../../environments/views/dependents/account.ts';
import { DEPENDENT_TYPES, type Dependents, MOST_LISTED } from '../../environments/views/dependents/groups.ts';
import { dependentsOfRepository, dependentsOfSetting } from '../../environments/views/dependents/settings.ts';
import { listDeliveries } from '../../webhooks/deliveries.ts';
import { levelOf, LEVELS } from '../levels.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { email } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const dependent = z.object({
  name: z.string().describe("For an approval, its environment's."),
  space_name: z.string().optional(),
  environment_id: z.string().optional(),
  repository_name: z.string().optional(),
});

const dependentList = z
  .object({
    dependents: z.array(
      z.object({
        type: z.enum(DEPENDENT_TYPES),
        effect: z
          .enum(['blocks', 'needs_force', 'affected', 'removed'])
          .describe(
            'They refuse the removal, refuse it without ?force=true, stay and lose the thing, or are removed with it.',
          ),
        total: z.number().int(),
        items: z.array(dependent).describe(`The first ${String(MOST_LISTED)}.`),
      }),
    ),
  })
  .meta({ id: 'Dependents' });

const SETTINGS = [
  { type: 'parameter', segment: 'parameters', noun: 'Parameter' },
  { type: 'credential', segment: 'credentialstore', noun: 'Credential' },
] as const;

/** Each is for those who may remove the thing. */
export function dependentRoutes(api: Api, context: ServerContext): void {
  const { prisma } = context.db;

  function add<Params>(
    url: string,
    {
      noun,
      tag,
      permission,
      params,
    }: { noun: string; tag: string; permission: Permission; params: z.ZodType<Params> },
    find: (params: Params, request: FastifyRequest) => Promise<Dependents[]>,
  ): void {
    api.get(
      `${url}/dependents`,
      {
        config: { permission },
        schema: {
          operationId: `list${noun.replaceAll(' ', '')}Dependents`,
          summary: `See what depends on this ${noun.toLowerCase()}`,
          tags: [tag],
          params,
          response: { 200: dependentList, ...errorReplies(404) },
        },
      },
      async (request) => present(await find(request.params as Params, request)),
    );
  }

  for (const { settings, title, params, manage } of LEVELS) {
    for (const { type, segment, noun } of SETTINGS) {
      add(
        `${settings}/${segment}/:name`,
        {
          noun: `${title} ${noun}`,
          tag: `${noun}s`,
          permission: manage,
          params: params.extend({ name: z.string() }),
        },
        ({ name }, { space }) => dependentsOfSetting(context, type, levelOf(space), name),
      );
    }
  }
  add(
    `${SPACE}/repositories/:name`,
    { noun: 'Repository', tag: 'Repositories', permission: 'space_admin', params: namedInSpace },
    async ({ name }, { space }) =>
      dependentsOfRepository(
        prisma,
        pickRepository(await listRepositories(context.catalog, space), space, name),
      ),
  );
  add(
    `${SPACE}/subscriptions/:webhook`,
    {
      noun: 'Webhook',
      tag: 'Webhooks',
      permission: 'space_admin',
      params: inSpace.extend({ webhook: z.string() }),
    },
    async ({ webhook }, { space }) => {
      const { items, total } = await listDeliveries(prisma, space, webhook, {
        status: 'pending',
        take: MOST_LISTED,
      });
      const pending = items.map(({ event, environmentId }) => ({
        name: event,
        environmentId: environmentId ?? undefined,
      }));
      return [{ type: 'delivery', effect: 'removed', total, items: pending }];
    },
  );
  add(SPACE, { noun: 'Space', tag: 'Spaces', permission: 'account_admin', params: inSpace }, (_, { space }) =>
    dependentsOfSpace(prisma, space.id),
  );
  add(
    `${SPACE}/service_accounts/:name`,
    { noun: 'Service Account', tag: 'People', permission: 'space_admin', params: namedInSpace },
    ({ name }, { space }) => dependentsOfServiceAccount(prisma, space.id, name),
  );
  const ofPeople = { tag: 'People', permission: 'account_admin' } as const;
  add('/accounts/users/:email', { ...ofPeople, noun: 'User', params: z.object({ email }) }, (params) =>
    dependentsOfUser(prisma, params.email),
  );
  add('/groups/:name', { ...ofPeople, noun: 'Group', params: z.object({ name: z.string() }) }, ({ name }) =>
    dependentsOfGroup(prisma, name),
  );
}

function present(groups: Dependents[]): z.infer<typeof dependentList> {
  return {
    dependents: groups
      .filter(({ total }) => total > 0)
      .map(({ items, ...group }) => ({
        ...group,
        items: items.map(({ name, spaceName, environmentId, repositoryName }) => ({
          name,
          space_name: spaceName,
          environment_id: environmentId,
          repository_name: repositoryName,
        })),
      })),
  };
}
