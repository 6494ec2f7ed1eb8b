import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { z } from 'zod';
import { isReachable } from '../../db/database.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { createGauges } from '../gauges.ts';
import type { Api } from '../route.ts';
import { errorReplies } from '../wire/problems.ts';

let ofProcess: Registry | undefined;

/** Times every route that is added after it. */
export function metricRoutes(app: Api, { db: { prisma } }: DatabaseContext): void {
  const ofServer = new Registry();
  const readGauges = createGauges(prisma);
  const databaseUp = new Gauge({
    name: 'grainyard_database_up',
    help: 'Whether this server reaches the database.',
    registers: [ofServer],
  });
  const durations = new Histogram({
    name: 'grainyard_http_request_duration_seconds',
    help: 'Time to the end of the reply, including any wait that the client asked for.',
    labelNames: ['method', 'route', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    registers: [ofServer],
  });
  app.addHook('onResponse', ({ method, routeOptions }, reply, done) => {
    durations.observe(
      { method, route: routeOptions.url ?? 'unknown', status: reply.statusCode },
      reply.elapsedTime / 1000,
    );
    done();
  });

  app.get(
    '/metrics',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'readMetrics',
        summary: "Metrics in Prometheus's text format",
        tags: ['Operations'],
        response: {
          200: { description: 'The metrics.', content: { 'text/plain': { schema: z.string() } } },
          ...errorReplies(),
        },
      },
    },
    async (_request, reply) => {
      const stored = (await isReachable(prisma)) ? [await readGauges()] : [];
      databaseUp.set(stored.length);
      const text = await Registry.merge([...stored, ofServer, measureProcess()]).metrics();
      return reply.type(ofServer.contentType).send(text);
    },
  );
}

/** Its observers cannot be stopped, so there is one set, from the first scrape on. */
function measureProcess(): Registry {
  if (!ofProcess) collectDefaultMetrics({ register: (ofProcess = new Registry()) });
  return ofProcess;
}
