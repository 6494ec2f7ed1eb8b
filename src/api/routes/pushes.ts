import { Readable } from 'node:stream';
import { z } from 'zod';
import { createPushSecret, receivePush, removePushSecret } from '../../catalog/pushes.ts';
import type { ServerContext } from '../../environments/context.ts';
import { type Api, namedInSpace, SPACE } from '../route.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Repositories'];
const REPOSITORY = `${SPACE}/repositories/:name`;

const pushWebhook = z
  .object({
    url: z.string().describe('For the git host to call.'),
    secret: z.string().describe('Shown only this once.'),
  })
  .meta({ id: 'PushWebhook' });

export function pushSecretRoutes(api: Api, { catalog }: ServerContext): void {
  api.post(
    `${REPOSITORY}/webhook`,
    {
      config: { permission: 'space_admin', isStrict: true },
      schema: {
        operationId: 'createPushWebhook',
        summary: "Let a repository's git host announce pushes",
        description: 'Gives a new secret. The one before it stops working.',
        tags,
        params: namedInSpace,
        response: { 200: pushWebhook, ...errorReplies(404) },
      },
    },
    async ({ params: { name }, space, protocol, host }) => ({
      url: `${protocol}://${host}/api/spaces/${encodeURIComponent(space.name)}/repositories/${encodeURIComponent(name)}/push`,
      secret: await createPushSecret(catalog, space, name),
    }),
  );

  api.delete(
    `${REPOSITORY}/webhook`,
    {
      config: { permission: 'space_admin', isStrict: true },
      schema: {
        operationId: 'removePushWebhook',
        summary: "Stop accepting a repository's push events",
        tags,
        params: namedInSpace,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params, space }) => {
      await removePushSecret(catalog, space, params.name);
      return {};
    },
  );
}

/** A plugin of its own, because a signature is of the body's very bytes. */
export function pushRoutes({ catalog }: ServerContext): (app: Api) => Promise<void> {
  return (app) => {
    app.removeAllContentTypeParsers();
    app.addContentTypeParser('*', (_request, body, done) => {
      done(null, body);
    });
    app.post(
      `/api${REPOSITORY}/push`,
      {
        config: { permission: 'public' },
        schema: {
          operationId: 'receivePush',
          summary: 'Receive a push event from GitHub, GitLab or Gitea',
          description:
            'If its signature is right, the repository is synced at once. Nothing else is read from the event.',
          tags,
          params: namedInSpace,
          response: { 202: done, ...errorReplies(413) },
        },
      },
      async ({ params, headers, body }, reply) => {
        await receivePush(catalog, params, headers, body instanceof Readable ? body : Readable.from([]));
        return reply.status(202).send({});
      },
    );
    return Promise.resolve();
  };
}
