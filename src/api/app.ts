import Fastify from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import type { ServerContext } from '../environments/context.ts';
import type { MailServer } from '../webhooks/channels/mail-server.ts';
import { closeSpareConnections } from './connections.ts';
import { type EdgeSettings, protectEdge } from './edge/edge.ts';
import { listenerOptions } from './edge/listener.ts';
import { replyToError, replyToUnknownRoute } from './errors.ts';
import { auditRequests } from './guard/audit.ts';
import { traceChains } from './guard/chains.ts';
import { guardRoutes } from './guard/guard.ts';
import { serveOpenApi } from './openapi.ts';
import { checkRequestFields } from './request-fields/check.ts';
import { logOptions, logRequests } from './request-log.ts';
import { MAX_BODY_BYTES, readRequests } from './requests.ts';
import { type Api, serializeReplies } from './route.ts';
import { accountLabelRoutes } from './routes/account-labels.ts';
import { agentProtocolRoutes } from './routes/agent-protocol.ts';
import { agentTokenRoutes } from './routes/agent-tokens.ts';
import { agentRoutes } from './routes/agents.ts';
import { approvalRoutes } from './routes/approvals.ts';
import { attachmentRoutes } from './routes/attachments.ts';
import { auditRoutes } from './routes/audit.ts';
import { blueprintRoutes } from './routes/blueprints.ts';
import { byNameRoutes } from './routes/by-name.ts';
import { catalogItemRoutes } from './routes/catalog-items.ts';
import { catalogLabelRoutes } from './routes/catalog-labels.ts';
import { changeRoutes } from './routes/changes.ts';
import { credentialRoutes } from './routes/credentials.ts';
import { deliveryRoutes } from './routes/deliveries.ts';
import { dependentRoutes } from './routes/dependents.ts';
import { deployedRoutes } from './routes/deployed.ts';
import { driftRoutes } from './routes/drift.ts';
import { environmentEditRoutes } from './routes/environment-edits.ts';
import { environmentFileRoutes } from './routes/environment-files.ts';
import { environmentListRoutes } from './routes/environment-lists.ts';
import { environmentRoutes } from './routes/environments.ts';
import { eventRoutes } from './routes/events.ts';
import { formRoutes } from './routes/forms.ts';
import { groupRoutes } from './routes/groups.ts';
import { healthRoutes } from './routes/health.ts';
import { hostKeyRoutes } from './routes/host-keys.ts';
import { iconRoutes } from './routes/icons.ts';
import { inputSourceRoutes } from './routes/input-sources.ts';
import { keptEnvironmentRoutes } from './routes/kept-environments.ts';
import { memberRoutes } from './routes/members.ts';
import { metricRoutes } from './routes/metrics.ts';
import { operationRoutes } from './routes/operations.ts';
import { parameterRoutes } from './routes/parameters.ts';
import { planRoutes } from './routes/plans.ts';
import { portalRoutes } from './routes/portal.ts';
import { pushRoutes, pushSecretRoutes } from './routes/pushes.ts';
import { regoPolicyRoutes } from './routes/rego-policies.ts';
import { repositoryRoutes } from './routes/repositories.ts';
import { restoreRoutes } from './routes/restore.ts';
import { escapeGrainPath, resourceActionRoutes } from './routes/resource-actions.ts';
import { runRoutes } from './routes/runs.ts';
import { scheduleRoutes } from './routes/schedules.ts';
import { serviceAccountRoutes } from './routes/service-accounts.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { sharingRoutes } from './routes/sharing.ts';
import { spaceRoutes } from './routes/spaces.ts';
import { signInRoutes, ssoSettingRoutes } from './routes/sso.ts';
import { stateRoutes } from './routes/states.ts';
import { tagRoutes } from './routes/tags.ts';
import { terminalLoginRoutes } from './routes/terminal-logins.ts';
import { tokenRoutes } from './routes/tokens.ts';
import { updateRoutes } from './routes/updates.ts';
import { uploadRoutes } from './routes/uploads.ts';
import { userRoutes } from './routes/users.ts';
import { editorSchemaRoutes, validationRoutes } from './routes/validations.ts';
import { webhookTargetRoutes } from './routes/webhook-targets.ts';
import { webhookRoutes } from './routes/webhooks.ts';
import { workflowRunRoutes } from './routes/workflow-runs.ts';
import { createWaits } from './waits.ts';

/** The whole HTTP API, ready to listen. Building it reads nothing from the database. */
export async function buildApp(
  context: ServerContext,
  settings: EdgeSettings & {
    adminToken: string;
    publicUrl?: string;
    mailServer?: MailServer;
    keepAuditDays?: number;
  },
  log: Logger,
  closing?: AbortSignal,
): Promise<Api> {
  const app = Fastify({
    ...logOptions(log),
    ...listenerOptions(settings),
    bodyLimit: MAX_BODY_BYTES,
    rewriteUrl: escapeGrainPath,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 1000 },
    frameworkErrors: replyToError,
    forceCloseConnections: 'idle',
  }) as unknown as Api;
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializeReplies);
  app.setErrorHandler(replyToError);
  app.setNotFoundHandler(replyToUnknownRoute);
  logRequests(app);
  await protectEdge(app, settings);
  readRequests(app);
  const waits = createWaits(app);
  closeSpareConnections(app);

  await serveOpenApi(app);
  guardRoutes(app, context.db, settings.adminToken);
  auditRequests(app, context.db.prisma);
  traceChains(app, context);
  metricRoutes(app, context);
  healthRoutes(app, context, closing);
  editorSchemaRoutes(app);
  await app.register(portalRoutes);
  await app.register(pushRoutes(context));
  await app.register(agentProtocolRoutes(context, waits));
  await app.register(
    async (api: Api) => {
      checkRequestFields(api);
      sessionRoutes(api, context);
      signInRoutes(api, { ...context, publicUrl: settings.publicUrl });
      ssoSettingRoutes(api, { ...context, publicUrl: settings.publicUrl });
      terminalLoginRoutes(api, context);
      tokenRoutes(api, context);
      userRoutes(api, context);
      groupRoutes(api, context);
      memberRoutes(api, context);
      serviceAccountRoutes(api, context);
      auditRoutes(api, context, settings);
      spaceRoutes(api, context, waits);
      agentRoutes(api, context);
      agentTokenRoutes(api, context);
      repositoryRoutes(api, context);
      pushSecretRoutes(api, context);
      blueprintRoutes(api, context);
      catalogItemRoutes(api, context);
      catalogLabelRoutes(api, context);
      tagRoutes(api, context);
      accountLabelRoutes(api, context);
      await api.register(iconRoutes(context));
      environmentRoutes(api, context, waits);
      byNameRoutes(api, context, waits);
      environmentListRoutes(api, context);
      environmentEditRoutes(api, context);
      sharingRoutes(api, context);
      environmentFileRoutes(api, context);
      keptEnvironmentRoutes(api, context);
      operationRoutes(api, context, waits);
      updateRoutes(api, context);
      attachmentRoutes(api, context);
      driftRoutes(api, context);
      deployedRoutes(api, context);
      resourceActionRoutes(api, context);
      changeRoutes(api, context);
      runRoutes(api, context, waits);
      eventRoutes(api, context, waits);
      scheduleRoutes(api, context);
      planRoutes(api, context);
      formRoutes(api, context);
      inputSourceRoutes(api, context);
      await api.register(uploadRoutes(context));
      approvalRoutes(api, context);
      regoPolicyRoutes(api, context);
      stateRoutes(api, context);
      hostKeyRoutes(api, context);
      parameterRoutes(api, context, waits);
      credentialRoutes(api, context, waits);
      webhookRoutes(api, context, settings);
      webhookTargetRoutes(api, context, settings);
      workflowRunRoutes(api, context);
      deliveryRoutes(api, context);
      dependentRoutes(api, context);
      restoreRoutes(api, context);
      await validationRoutes(api, context);
    },
    { prefix: '/api' },
  );
  await app.ready();
  return app;
}
