import type { FastifyRequest } from 'fastify';
import { type Deed, recordDeed, recordOutcome } from '../../access/audit.ts';
import type { Queries } from '../../db/database.ts';
import type { Api } from '../route.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The action that the audit log gets, if any. Without this, a route that changes something gets its operation's id. */
    audit?: (request: FastifyRequest) => string | undefined;
  }
}

/** The fields of a body or a query that say what a request is about. No other is recorded. */
const NAMING = [
  'name',
  'blueprint_name',
  'repository_name',
  'group_name',
  'email',
  'title',
  'space_role',
  'account_role',
  'decision',
];
const LONGEST_NAME = 200;

/** An entry is stored before its request is carried out, so that nothing happens without one. Refusals with 403 get one too. */
export function auditRequests(app: Api, queries: Queries): void {
  const entries = new WeakMap<FastifyRequest, bigint>();

  app.addHook('preHandler', async (request) => {
    const { permission, audit } = request.routeOptions.config;
    if (permission === undefined || permission === 'public') return;
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    const action = audit ? audit(request) : isRead ? undefined : operationOf(request);
    if (action !== undefined) entries.set(request, await recordDeed(queries, deedOf(request, action)));
  });

  app.addHook('onSend', async (request, { statusCode: status }) => {
    const id = entries.get(request);
    try {
      if (id !== undefined)
        await recordOutcome(queries, id, { status, environmentId: request.environmentId });
      else if (status === 403)
        await recordDeed(queries, { ...deedOf(request, operationOf(request)), status });
    } catch (error) {
      request.log.warn({ err: error }, "a request's outcome could not be added to the audit log");
    }
  });
}

function operationOf({ routeOptions, method }: FastifyRequest): string {
  return routeOptions.schema?.operationId ?? method;
}

function deedOf(request: FastifyRequest, action: string): Deed {
  const { caller, environmentId, method, url, ip } = request;
  const { space } = request as Partial<FastifyRequest>;
  const fields: Record<string, unknown> = { ...(request.query as object), ...(request.body as object) };
  const names = NAMING.flatMap((field) => {
    const value = fields[field];
    return typeof value === 'string' ? [`${field}=${JSON.stringify(value.slice(0, LONGEST_NAME))}`] : [];
  });
  // Someone may put a token where its id belongs.
  const path = url.replace(/\?.*/s, '').replace(/gy_[\w-]{43}/g, 'gy_…');
  return {
    ...{ action, environmentId },
    actor: caller.email,
    tokenId: caller.token?.id,
    address: ip,
    spaceId: space?.id,
    spaceName: space?.name,
    target: [method, path, ...names].join(' '),
  };
}
