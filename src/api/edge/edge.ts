import cors from '@fastify/cors';
import helmet from '@fastify/helmet';
import type { RouteOptions } from 'fastify';
import { TOTAL_HEADER } from '../paging.ts';
import type { Api } from '../route.ts';
import { errorReply } from '../wire/problems.ts';
import type { ListenerSettings } from './listener.ts';
import { limitRates } from './rates.ts';

export interface EdgeSettings extends ListenerSettings {
  corsOrigins: string[];
  /** Requests a second for each token; 0 for no limit. */
  rateLimit: number;
}

/** For the portal and /docs alike: only this origin's files, and `style` attributes. */
const PAGE_POLICY = {
  'default-src': ["'self'"],
  'img-src': ["'self'", 'data:'],
  'style-src-attr': ["'unsafe-inline'"],
  'object-src': ["'none'"],
  'base-uri': ["'none'"],
  'form-action': ["'self'"],
  'frame-ancestors': ["'none'"],
};

/** What every request passes before its token is looked at. Headers come first, so that refusals have them too. */
export async function protectEdge(app: Api, { corsOrigins, rateLimit }: EdgeSettings): Promise<void> {
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: PAGE_POLICY },
    strictTransportSecurity: { includeSubDomains: false },
    xFrameOptions: { action: 'deny' },
  });
  app.addHook('onRequest', ({ routeOptions: { url = '/api/', schema } }, reply, done) => {
    if (url.startsWith('/api/') || schema?.operationId) reply.header('cache-control', 'no-store');
    done();
  });
  if (corsOrigins.length > 0) {
    await app.register(cors, {
      origin: corsOrigins,
      methods: ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'],
      exposedHeaders: ['retry-after', 'x-request-id', TOTAL_HEADER],
      maxAge: 7200,
      strictPreflight: false,
    });
  }
  await limitRates(app, rateLimit);
  app.addHook('onRoute', describeRefusals);
}

/** The replies that a route gives without its handler. */
function describeRefusals({ method, url, schema }: RouteOptions): void {
  if (!schema?.response) return;
  schema.response = {
    400: errorReply(400),
    429: errorReply(429),
    ...(url.includes('/:space') && { 404: errorReply(404) }),
    ...(method !== 'GET' && method !== 'HEAD' && { 413: errorReply(413) }),
    ...schema.response,
  };
}
