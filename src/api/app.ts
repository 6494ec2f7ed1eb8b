import Fastify from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import type { Yard } from '../environments/yard.ts';
import { replyToError, replyToUnknownRoute } from './errors.ts';
import { auditRequests } from './guard/audit.ts';
import { guardRoutes } from './guard/guard.ts';
import { serveOpenApi } from './openapi.ts';
import { logOptions, logRequests } from './request-log.ts';
import { MAX_BODY_BYTES, readRequests } from './requests.ts';
import type { Api } from './route.ts';
import { agentRoutes } from './routes/agents.ts';
import { approvalRoutes } from './routes/approvals.ts';
import { auditRoutes } from './routes/audit.ts';
import { blueprintRoutes } from './routes/blueprints.ts';
import { changeRoutes } from './routes/changes.ts';
import { credentialRoutes } from './routes/credentials.ts';
import { editorSchemaRoutes } from './routes/editor-schema.ts';
import { environmentListRoutes } from './routes/environment-lists.ts';
import { environmentRoutes } from './routes/environments.ts';
import { eventRoutes } from './routes/events.ts';
import { groupRoutes } from './routes/groups.ts';
import { healthRoutes } from './routes/health.ts';
import { hostKeyRoutes } from './routes/host-keys.ts';
import { memberRoutes } from './routes/members.ts';
import { metricRoutes } from './routes/metrics.ts';
import { parameterRoutes } from './routes/parameters.ts';
import { planRoutes } from './routes/plans.ts';
import { portalRoutes } from './routes/portal.ts';
import { repositoryRoutes } from './routes/repositories.ts';
import { runRoutes } from './routes/runs.ts';
import { scheduleRoutes } from './routes/schedules.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { spaceRoutes } from './routes/spaces.ts';
import { stateRoutes } from './routes/states.ts';
import { tokenRoutes } from './routes/tokens.ts';
import { userRoutes } from './routes/users.ts';
import { validationRoutes } from './routes/validations.ts';
import { closeSpareConnections } from './connections.ts';
import { createWaits } from './waits.ts';

/** The whole HTTP API, ready to listen. Building it reads nothing from the database. */
export async function buildApp(
  yard: Yard,
  adminToken: string,
  log: Logger,
  closing?: AbortSignal,
): Promise<Api> {
  const app = Fastify({
    ...logOptions(log),
    bodyLimit: MAX_BODY_BYTES,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: replyToError,
    forceCloseConnections: 'idle',
  }) as unknown as Api;
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);
  app.setErrorHandler(replyToError);
  app.setNotFoundHandler(replyToUnknownRoute);
  logRequests(app);
  readRequests(app);
  const waits = createWaits(app);
  closeSpareConnections(app);

  await serveOpenApi(app);
  guardRoutes(app, yard.db.prisma, adminToken);
  auditRequests(app, yard.db.prisma);
  metricRoutes(app, yard);
  healthRoutes(app, yard, closing);
  editorSchemaRoutes(app);
  await app.register(portalRoutes);
  await app.register(
    async (api: Api) => {
      sessionRoutes(api, yard);
      tokenRoutes(api, yard);
      userRoutes(api, yard);
      groupRoutes(api, yard);
      memberRoutes(api, yard);
      auditRoutes(api, yard);
      spaceRoutes(api, yard);
      agentRoutes(api, yard);
      repositoryRoutes(api, yard);
      blueprintRoutes(api, yard);
      environmentRoutes(api, yard, waits);
      environmentListRoutes(api, yard);
      changeRoutes(api, yard);
      runRoutes(api, yard, waits);
      eventRoutes(api, yard, waits);
      scheduleRoutes(api, yard);
      planRoutes(api, yard);
      approvalRoutes(api, yard);
      stateRoutes(api, yard);
      hostKeyRoutes(api, yard);
      parameterRoutes(api, yard);
      credentialRoutes(api, yard);
      await validationRoutes(api, yard);
    },
    { prefix: '/api' },
  );
  await app.ready();
  return app;
}
