import { randomUUID } from 'node:crypto';
import { type FastifyServerOptions, LogController } from 'fastify';
import type { Logger } from 'pino';
import type { Api } from './route.ts';

type LogOptions = Pick<
  FastifyServerOptions,
  'loggerInstance' | 'childLoggerFactory' | 'logController' | 'genReqId'
>;

export function logOptions(log: Logger): LogOptions {
  return {
    // Fastify's own notes, such as where it listens, are left out. Requests log at the full level.
    loggerInstance: log.child({}, { level: log.isLevelEnabled('info') ? 'warn' : log.level }),
    childLoggerFactory: (_parent, bindings) => log.child(bindings),
    logController: new LogController({ disableRequestLogging: true, requestIdLogLabel: 'request' }),
    genReqId: () => randomUUID(),
  };
}

/** Each line of a request names it, and the environment and run in its path. Reads and agents' calls are logged at debug. */
export function logRequests(app: Api): void {
  app.addHook('onRequest', (request, reply, done) => {
    const { id, run } = request.params as { id?: string; run?: string };
    const environment = request.routeOptions.url?.includes('/:id') ? id : undefined;
    if (environment ?? run) request.log = request.log.child({ environment, run });
    reply.header('x-request-id', request.id);
    done();
  });
  app.addHook(
    'onResponse',
    ({ log, method, url, routeOptions }, { statusCode: status, elapsedTime }, done) => {
      const level =
        method === 'GET' || method === 'HEAD' || routeOptions.config.permission === 'agent'
          ? 'debug'
          : 'info';
      log[level](
        { method, path: url.split('?')[0], status, ms: Math.round(elapsedTime) },
        'request answered',
      );
      done();
    },
  );
}
