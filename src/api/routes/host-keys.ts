import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { DatabaseContext } from '../../environments/context.ts';
import { forgetHost, listHostKeys } from '../../environments/store/host-keys.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { done, time } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];

const hostKeyList = z
  .object({
    host_keys: z.array(
      z.object({
        host: z.string().describe('`name`, or `[name]:port`.'),
        type: z.string(),
        key: z.string(),
        fingerprint: z.string().describe('As `ssh-keygen -l` prints it.'),
        first_seen: time,
      }),
    ),
  })
  .meta({ id: 'HostKeyList' });

export function hostKeyRoutes(api: Api, context: DatabaseContext): void {
  const { prisma } = context.db;

  api.get(
    `${ENVIRONMENT}/host_keys`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listHostKeys',
        summary: 'List the SSH host keys that an environment has accepted',
        tags,
        params: inEnvironment,
        querystring: pagingQuery('the host'),
        response: { 200: hostKeyList, ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => {
      const keys = itemsOf(reply, await listHostKeys(prisma, params.id, query));
      return {
        host_keys: keys.map(({ host, type, key, seenAt }) => ({
          host,
          type,
          key,
          fingerprint: fingerprint(key),
          first_seen: seenAt.toISOString(),
        })),
      };
    },
  );

  api.delete(
    `${ENVIRONMENT}/host_keys/:host`,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'forgetHostKeys',
        summary: "Forget a host's keys, so that the next run accepts new ones",
        tags,
        params: inEnvironment.extend({
          host: z.string().describe('As listed, or a bare name for all its ports.'),
        }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await forgetHost(prisma, params.id, params.host);
      return {};
    },
  );
}

function fingerprint(key: string): string {
  return `SHA256:${createHash('sha256').update(key, 'base64').digest('base64').replace(/=+$/, '')}`;
}
