import { z } from 'zod';
import { listAuditEntries } from '../../access/audit.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { LEVELS } from '../levels.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import type { Api } from '../route.ts';
import { count, givenTime, name, time } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const DEFAULT_PAGE = 100;
const LARGEST_PAGE = 1000;

const filter = pagingQuery("the actor, the action, the target or the environment's name")
  .extend({
    actor: name.toLowerCase(),
    action: name.describe('An operation id, such as launchEnvironment, or revealOutputs.'),
    space_name: name,
    environment_id: name,
    from: givenTime,
    to: givenTime,
    before: count.describe("The last entry's id, for the next page."),
    count: count
      .min(1)
      .describe(`The same as take: ${String(DEFAULT_PAGE)} by default, ${String(LARGEST_PAGE)} at most.`),
  })
  .partial();

const maybe = z.string().nullable();

const auditLog = z
  .object({
    entries: z.array(
      z.object({
        id: z.number().int(),
        time,
        actor: z.string(),
        token_id: maybe,
        address: maybe,
        action: z.string(),
        space_name: maybe,
        environment_id: maybe,
        environment_name: maybe.describe('As it is now. Null once the environment has been removed.'),
        target: z.string(),
        status: z.number().int().optional().describe("The reply's. Absent if there never was one."),
      }),
    ),
  })
  .meta({ id: 'AuditLog' });

export function auditRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  for (const { settings, title, owner, params, manage } of LEVELS) {
    api.get(
      `${settings}/audit`,
      {
        config: { permission: manage },
        schema: {
          operationId: `read${title}AuditLog`,
          summary: `Read ${owner} audit log, newest first`,
          tags: ['People'],
          params,
          querystring: filter,
          response: { 200: auditLog, ...errorReplies(404) },
        },
      },
      async ({ place: { spaceId }, query }, reply) => {
        const { skip, count = DEFAULT_PAGE, take = count, search, ...filters } = query;
        const { space_name: spaceName, environment_id: environmentId, ...rest } = filters;
        const entries = await listAuditEntries(
          prisma,
          { ...rest, spaceId, spaceName, environmentId },
          { skip, search, take: Math.min(take, LARGEST_PAGE) },
        );
        return {
          entries: itemsOf(reply, entries).map(({ actor, address, action, target, ...entry }) => ({
            ...{ id: Number(entry.id), time: entry.at.toISOString(), actor, address, action, target },
            token_id: entry.tokenId,
            space_name: entry.spaceName,
            environment_id: entry.environmentId,
            environment_name: entry.environmentName ?? null,
            status: entry.status ?? undefined,
          })),
        };
      },
    );
  }
}
