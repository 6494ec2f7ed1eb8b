import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { demand } from '../../access/people/permissions.ts';
import { isLocal } from '../../catalog/address.ts';
import {
  connectRepository,
  editRepository,
  listRepositories,
  removeRepository,
  requestSync,
} from '../../catalog/repositories.ts';
import { slicePage } from '../../db/paging.ts';
import type { ServerContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  newRepository,
  presentRepository,
  repositoryChanges,
  repositorySchema,
} from '../wire/repositories.ts';

const tags = ['Repositories'];
const REPOSITORIES = `${SPACE}/repositories`;

export function repositoryRoutes(api: Api, { catalog }: ServerContext): void {
  api.get(
    REPOSITORIES,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'listRepositories',
        summary: 'List repositories',
        tags,
        params: inSpace,
        querystring: pagingQuery('the name or the URL'),
        response: { 200: z.array(repositorySchema), ...errorReplies(404) },
      },
    },
    async ({ space, query }, reply) => {
      const page = slicePage(await listRepositories(catalog, space), query, ({ name, url }) => [name, url]);
      return itemsOf(reply, page).map(presentRepository);
    },
  );

  // Torque's clients add the hosting service to the path. Git needs no such hint.
  for (const url of [REPOSITORIES, `${REPOSITORIES}/:name`]) {
    api.post(
      url,
      {
        config: { permission: 'space_admin' },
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
      async ({ body, space }, reply) => {
        checkLocal(reply.request, body.repository_url);
        await connectRepository(catalog, space, {
          name: body.repository_name,
          url: body.repository_url,
          branch: body.branch,
          accessToken: body.access_token,
          credentialName: body.credential_name,
          registersFiles: body.eac_auto_registration,
        });
        return reply.status(202).send({});
      },
    );
  }

  api.post(
    `${REPOSITORIES}/:name/update`,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'syncRepository',
        summary: 'Fetch the newest commit of a repository',
        tags,
        params: namedInSpace,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params, space }) => {
      await requestSync(catalog, space, params.name);
      return {};
    },
  );

  api.put(
    `${REPOSITORIES}/:name`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'editRepository',
        summary: "Change a repository's URL, branch or login",
        tags,
        params: namedInSpace,
        headers: versionHeaders,
        body: repositoryChanges,
        response: { 202: done, ...errorReplies(404, 412, 422) },
      },
    },
    async ({ params, body, headers, space }, reply) => {
      checkLocal(reply.request, body.repository_url);
      await editRepository(catalog, space, params.name, {
        version: headers['if-match'],
        url: body.repository_url,
        branch: body.branch,
        accessToken: body.access_token,
        credentialName: body.credential_name,
        registersFiles: body.eac_auto_registration,
      });
      return reply.status(202).send({});
    },
  );

  api.delete(
    REPOSITORIES,
    {
      config: { permission: 'space_admin' },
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
    async ({ query, space }, reply) => {
      await removeRepository(catalog, space, query.repository_name);
      return reply.status(202).send({});
    },
  );
}

/** A path on the server could be another space's mirror. */
function checkLocal({ caller, place }: FastifyRequest, url = ''): void {
  if (isLocal(url)) demand(caller, 'account_admin', place, "Connecting a repository on the server's disk");
}
