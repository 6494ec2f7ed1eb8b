import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { RouteOptions } from 'fastify';
import { startTestServer } from './server.ts';

/** A test server, with every route that it really has, hidden ones included. */
export async function startServerWithRoutes(overrides = {}) {
  const routes: RouteOptions[] = [];
  const collect = ({ fastify }) =>
    fastify.addHook('onRoute', (route: RouteOptions) => void routes.push(route));
  subscribe('fastify.initialization', collect);
  const server = await startTestServer(overrides);
  unsubscribe('fastify.initialization', collect);
  return { server, routes };
}
