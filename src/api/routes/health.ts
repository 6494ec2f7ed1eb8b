import { z } from 'zod';
import { isReachable } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';

const healthy = z.object({ status: z.literal('ok') }).meta({ id: 'Health' });
const unready = z
  .object({ status: z.enum(['shutting_down', 'database_unavailable']) })
  .meta({ id: 'Unready' });

export function healthRoutes(app: Api, { db }: DatabaseContext, closing?: AbortSignal): void {
  app.get(
    '/healthz',
    {
      config: { permission: 'public' },
      schema: {
        operationId: 'checkHealth',
        summary: 'Whether the process answers',
        tags: ['Operations'],
        response: { 200: healthy },
      },
    },
    () => ({ status: 'ok' as const }),
  );

  app.get(
    '/readyz',
    {
      config: { permission: 'public' },
      schema: {
        operationId: 'checkReadiness',
        summary: 'Whether this server should be sent requests',
        tags: ['Operations'],
        response: { 200: healthy, 503: unready },
      },
    },
    async (_request, reply) => {
      if (closing?.aborted) return reply.status(503).send({ status: 'shutting_down' });
      if (await isReachable(db.prisma)) return { status: 'ok' as const };
      return reply.status(503).send({ status: 'database_unavailable' });
    },
  );
}
