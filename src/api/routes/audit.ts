import { Readable } from 'node:stream';
import { z } from 'zod';
import { listAuditEntries, readAuditEntries } from '../../access/audit.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { LEVELS } from '../levels.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import type { Api } from '../route.ts';
import { auditLog, EXPORT_TYPES, formatAuditEntries, presentAuditEntry } from '../wire/audit.ts';
import { count, givenTime, name } from '../wire/fields.ts';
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

const exportQuery = filter.omit({ skip: true, take: true, count: true, before: true }).extend({
  format: z.enum(['csv', 'jsonl']).default('csv').describe('jsonl is one JSON object a line.'),
});

export function auditRoutes(
  api: Api,
  { db: { prisma } }: DatabaseContext,
  { keepAuditDays = 0 }: { keepAuditDays?: number },
): void {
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
        return { entries: itemsOf(reply, entries).map(presentAuditEntry), keep_days: keepAuditDays };
      },
    );

    api.get(
      `${settings}/audit/export`,
      {
        config: { permission: manage, isStrict: true, audit: () => 'exportAuditLog' },
        schema: {
          operationId: `export${title}AuditLog`,
          summary: `Download ${owner} audit log, oldest first`,
          tags: ['People'],
          params,
          querystring: exportQuery,
          response: {
            200: {
              description: 'Every entry that matches.',
              content: {
                'text/csv': { schema: z.unknown() },
                'application/x-ndjson': { schema: z.unknown() },
              },
            },
            ...errorReplies(404),
          },
        },
      },
      ({ place: { spaceId }, query }, reply) => {
        const { format, search, space_name: spaceName, environment_id: environmentId, ...rest } = query;
        const entries = readAuditEntries(prisma, { ...rest, spaceId, spaceName, environmentId }, search);
        return reply
          .type(`${EXPORT_TYPES[format]}; charset=utf-8`)
          .header('content-disposition', `attachment; filename="audit-log.${format}"`)
          .send(Readable.from(formatAuditEntries(entries, format), { objectMode: false }));
      },
    );
  }
}
