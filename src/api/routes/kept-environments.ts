import { z } from 'zod';
import { demand, may } from '../../access/people/permissions.ts';
import { exportEnvironment } from '../../environment-files/export.ts';
import { previewFile, readFilePreview } from '../../environment-files/preview.ts';
import { detach, detachAndEnd } from '../../environment-files/register.ts';
import type { ServerContext } from '../../environments/context.ts';
import { withEnvironment } from '../../environments/store/lock.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { filePlanSchema, presentFilePlan } from '../wire/environment-files.ts';
import { done, flag } from '../wire/fields.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';

const shared = { tags: ['Environments as code'], params: inEnvironment };

const planBody = z
  .object({ env_yaml_content: z.string().describe('The text of an environment file.') })
  .meta({ id: 'EnvironmentFilePlanRequest', examples: [{ env_yaml_content: 'spec_version: 2\n…' }] });
const planHandle = z
  .object({ request_handle: z.string().describe("The preview operation's id.") })
  .meta({ id: 'EnvironmentFilePlanHandle' });

/** The routes of environments as code that are about one environment. */
export function keptEnvironmentRoutes(api: Api, context: ServerContext): void {
  api.get(
    `${ENVIRONMENT}/eac`,
    {
      config: { permission: 'developer' },
      schema: {
        ...shared,
        operationId: 'exportEnvironment',
        summary: 'Write an environment as an environment file',
        description:
          "It holds no secret. If the blueprint was given inline, only the environment's owner and the space's admins get it.",
        response: {
          200: { description: 'The file.', content: { 'application/yaml': { schema: z.string() } } },
          ...errorReplies(404),
        },
      },
    },
    async ({ params, caller, place }, reply) => {
      const { text, isInline } = await exportEnvironment(context, params.id);
      if (isInline) demand(caller, 'owner', place, 'Exporting an inline blueprint');
      return reply.type('application/yaml; charset=utf-8').send(text);
    },
  );

  api.put(
    `${ENVIRONMENT}/eac/detach`,
    {
      config: { permission: 'developer', deployment: 'changes' },
      schema: {
        ...shared,
        operationId: 'detachEnvironment',
        summary: 'Part an environment from its file, for good',
        description: 'The environment stays as it is, and the file is disabled.',
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params }) => {
      await withEnvironment(context, params.id, detach);
      return {};
    },
  );

  api.delete(
    `${ENVIRONMENT}/eac`,
    {
      config: { permission: 'developer', deployment: 'changes' },
      schema: {
        ...shared,
        operationId: 'detachAndEndEnvironment',
        summary: 'Part an environment from its file, and end it',
        querystring: z.object({ interrupt: flag.optional().describe('Cancel the runs that are under way.') }),
        response: { 202: acceptedSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, query, caller }, reply) => {
      const id = await detachAndEnd(context, params.id, caller, query.interrupt ?? false);
      return reply.status(202).send({ operation_id: id });
    },
  );

  api.post(
    `${ENVIRONMENT}/plan`,
    {
      config: { permission: 'developer', deployment: 'previews' },
      schema: {
        ...shared,
        operationId: 'planEnvironmentFile',
        summary: "Preview an edit of an environment's file",
        body: planBody,
        response: { 202: planHandle, ...errorReplies(404, 409, 413, 422) },
      },
    },
    async ({ params, body, space, caller }, reply) => {
      const id = await previewFile(context, space, params.id, body.env_yaml_content, caller);
      return reply.status(202).send({ request_handle: id });
    },
  );

  api.get(
    `${ENVIRONMENT}/plan/:handle`,
    {
      config: { permission: 'viewer' },
      schema: {
        ...shared,
        operationId: 'getEnvironmentFilePlan',
        summary: 'Read the preview of an edit',
        params: inEnvironment.extend({ handle: z.string() }),
        response: { 200: filePlanSchema, ...errorReplies(404) },
      },
    },
    async ({ params, caller, place }) =>
      presentFilePlan(await readFilePreview(context, params.id, params.handle, may(caller, 'owner', place))),
  );
}
