import type { FastifyRequest, RouteOptions } from 'fastify';
import type { Caller } from '../../access/people/caller.ts';
import {
  type AccessTarget,
  demand,
  forbidden,
  may,
  type Permission,
  RULES,
} from '../../access/people/permissions.ts';
import { findSpace } from '../../access/spaces.ts';
import type { Database } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import { locateEnvironment } from '../../environments/store/relationships.ts';
import { Refusal } from '../../problem.ts';
import type { Api } from '../route.ts';
import { authenticate } from './authenticate.ts';
import { requireOpenToToken } from './limited-tokens.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Required of every route. One for an `agent` checks its token itself. */
    permission?: Permission | 'public' | 'agent';
    /** For a route about an environment whose path has no `:id`. */
    environmentOf?: (request: FastifyRequest) => Promise<string> | string;
  }

  /** Set before the handler of any route that is not public. */
  interface FastifyRequest {
    caller: Caller;
    place: AccessTarget;
    /** For a route in a space, or about an environment. */
    space: Space;
    environmentId?: string;
    /** Reads `caller` and `place` afresh, and throws the refusal that a new request would get. */
    authorize(): Promise<void>;
  }
}

/** Holds every route that is added from now on to its permission, before its body is read. */
export function guardRoutes(app: Api, db: Database, adminToken: string): void {
  for (const name of ['caller', 'place', 'space', 'environmentId', 'authorize']) app.decorateRequest(name);
  app.addHook('onRoute', describePermission);
  app.addHook('onRequest', async (request, reply) => {
    // That a route is unknown is told only to those with a token.
    const { permission = request.url.startsWith('/api/') ? 'signed_in' : 'public' } =
      request.routeOptions.config;
    if (permission === 'public' || permission === 'agent') return;
    request.authorize = async () => {
      request.caller = await authenticate(db.prisma, adminToken, request, reply);
      request.place = request.is404 ? {} : await locate(db, request);
      demand(request.caller, permission, request.place);
      if (!request.is404) requireOpenToToken(request);
    };
    await request.authorize();
  });
}

function describePermission(route: RouteOptions): void {
  const permission = route.config?.permission;
  if (permission === undefined)
    throw new Error(`The route ${String(route.method)} ${route.url} declares no permission.`);
  if (permission === 'agent') return;
  const { description, ...schema } = route.schema ?? {};
  const holders = permission === 'public' ? 'Needs no token.' : `For ${RULES[permission].holders}.`;
  route.schema = {
    ...schema,
    description: [description, holders].filter(Boolean).join('\n\n'),
    ...{ 'x-permission': permission },
    ...(permission === 'public' && { security: [] }),
  };
}

/** What the caller may not see is refused in the same way whether or not it exists. */
async function locate(db: Database, request: FastifyRequest): Promise<AccessTarget> {
  const { caller, routeOptions } = request;
  const { space: name, id } = request.params as Partial<Record<'space' | 'id', string>>;
  const environmentId = (await routeOptions.config.environmentOf?.(request)) ?? id;
  const found = environmentId === undefined ? undefined : await locateEnvironment(db, environmentId, caller);
  if (found && found.space.name === (name ?? found.space.name)) {
    const place = { spaceId: found.space.id, relationship: found.relationship };
    Object.assign(request, { space: found.space, environmentId });
    if (may(caller, 'viewer', place)) return place;
  }

  if (name !== undefined) {
    const space = caller.isAdmin
      ? await findSpace(db.prisma, name)
      : await db.prisma.space.findUnique({ where: { name } });
    if (space) request.space = space;
    if (!space || !may(caller, 'reader', { spaceId: space.id }))
      throw forbidden(caller, 'reader', `The space "${name}", if there is one,`);
    if (environmentId === undefined) return { spaceId: space.id };
  }
  if (environmentId === undefined) return {};
  throw new Refusal('not_found', {
    code: 'environment_not_found',
    message:
      name === undefined
        ? 'There is no such environment that you may see.'
        : `The space "${name}" has no environment "${environmentId}" that you may see.`,
    hint: 'Use the id that the launch returned, not the name.',
  });
}
