import { z } from 'zod';
import type { Api } from '../route.ts';

export function healthRoutes(app: Api): void {
  app.get(
    '/healthz',
    {
      schema: {
        operationId: 'checkHealth',
        summary: 'Whether the process answers',
        tags: ['Operations'],
        security: [],
        response: { 200: z.object({ status: z.literal('ok') }).meta({ id: 'Health' }) },
      },
    },
    () => ({ status: 'ok' as const }),
  );
}
