import type { DatabaseContext } from '../../environments/context.ts';
import { findTokenDepth } from '../../workflows/triggers/chains.ts';
import type { Api } from '../route.ts';
import { bearerOf } from './authenticate.ts';

/** Marks the caller of a change that a triggered workflow's run asks for, so that a loop of triggers can be stopped. */
export function traceChains(app: Api, context: DatabaseContext): void {
  app.addHook('preHandler', async (request) => {
    const { permission = 'public' } = request.routeOptions.config;
    const token = bearerOf(request);
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    if (isRead || token === undefined || permission === 'public' || permission === 'agent') return;
    request.caller = { ...request.caller, chainDepth: await findTokenDepth(context, token) };
  });
}
