import { z } from 'zod';
import { findSpace } from '../../access/spaces.ts';
import {
  connectRepository,
  editRepository,
  listRepositories,
  removeRepository,
  requestSync,
} from '../../catalog/repositories.ts';
import type { Yard } from '../../environments/yard.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  newRepository,
  presentRepository,
  repositoryChanges,
  repositorySchema,
} from '../wire/repositories.ts';

const tags = ['Repositories'];
const REPOSITORIES = `${SPACE}/repositories`;

export function repositoryRoutes(api: Api, { db: { prisma }, catalog }: Yard): void {
  api.get(
    REPOSITORIES,
    {
      schema: {
        operationId: 'listRepositories',
        summary: 'List repositories',
        tags,
        params: inSpace,
        response: { 200: z.array(repositorySchema), ...errorReplies(404) },
      },
    },
    async ({ params }) =>
      (await listRepositories(catalog, await findSpace(prisma, params.space))).map(presentRepository),
  );

  // Torque's clients add the hosting service to the path. Git needs no such hint.
  for (const url of [REPOSITORIES, `${REPOSITORIES}/:name`]) {
    api.post(
      url,
      {
        schema: {
          operationId: 'connectRepository',
          summary: 'Connect a repository',
          description:
            'The first sync follows in the background. Launching and reading blueprints wait for it.',
          hide: url !== REPOSITORIES,
          tags,
          params: inSpace,
          body: newRepository,
          response: { 202: done, ...errorReplies(404, 409, 422) },
        },
      },
      async ({ params, body }, reply) => {
        const space = await findSpace(prisma, params.space);
        await connectRepository(catalog, space, {
          name: body.repository_name,
          url: body.repository_url,
          branch: body.branch,
          accessToken: body.access_token,
          credentialName: body.credential_name,
        });
        return reply.status(202).send({});
      },
    );
  }

  api.post(
    `${REPOSITORIES}/:name/update`,
    {
      schema: {
        operationId: 'syncRepository',
        summary: 'Fetch the newest commit of a repository',
        tags,
        params: namedInSpace,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await requestSync(catalog, await findSpace(prisma, params.space), params.name);
      return {};
    },
  );

  api.put(
    `${REPOSITORIES}/:name`,
    {
      schema: {
        operationId: 'editRepository',
        summary: "Change a repository's URL, branch or login",
        tags,
        params: namedInSpace,
        body: repositoryChanges,
        response: { 202: done, ...errorReplies(404, 422) },
      },
    },
    async ({ params, body }, reply) => {
      await editRepository(catalog, await findSpace(prisma, params.space), params.name, {
        url: body.repository_url,
        branch: body.branch,
        accessToken: body.access_token,
        credentialName: body.credential_name,
      });
      return reply.status(202).send({});
    },
  );

  api.delete(
    REPOSITORIES,
    {
      schema: {
        operationId: 'removeRepository',
        summary: 'Remove a repository',
        description: 'Environments launched from it keep their pinned files, and can still end.',
        tags,
        params: inSpace,
        querystring: z.object({ repository_name: z.string() }),
        response: { 202: done, ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => {
      await removeRepository(catalog, await findSpace(prisma, params.space), query.repository_name);
      return reply.status(202).send({});
    },
  );
}
