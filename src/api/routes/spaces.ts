import { z } from 'zod';
import { roleIn } from '../../access/people/caller.ts';
import { demand } from '../../access/people/permissions.ts';
import { createSpace, editSpace, listSpaces } from '../../access/spaces.ts';
import { removeSpace } from '../../environments/commands/remove-space.ts';
import type { ServerContext } from '../../environments/context.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done, forced } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { newSpace, presentSpace, readSpace, spaceChanges, spaceSchema } from '../wire/spaces.ts';

const tags = ['Spaces'];

export function spaceRoutes(api: Api, context: ServerContext): void {
  const { prisma } = context.db;

  for (const [url, operationId] of [
    ['/spaces', 'listSpaces'],
    ['/accounts/user_spaces', 'listUserSpaces'],
  ] as const) {
    api.get(
      url,
      {
        config: { permission: 'signed_in' },
        schema: {
          operationId,
          summary: 'List your spaces',
          tags,
          response: { 200: z.array(spaceSchema), ...errorReplies() },
        },
      },
      async ({ caller }) =>
        (await listSpaces(prisma)).filter(({ id }) => roleIn(caller, id)).map(presentSpace),
    );
  }

  api.post(
    '/spaces',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'createSpace',
        summary: 'Create a space',
        tags,
        body: newSpace,
        response: { 200: spaceSchema, ...errorReplies(409) },
      },
    },
    async ({ body }) => presentSpace(await createSpace(prisma, readSpace(body))),
  );

  api.get(
    SPACE,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'getSpace',
        summary: 'Read a space',
        tags,
        params: inSpace,
        response: { 200: spaceSchema, ...errorReplies(404) },
      },
    },
    ({ space }) => presentSpace(space),
  );

  api.put(
    SPACE,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'editSpace',
        summary: 'Change a space',
        tags,
        params: inSpace,
        body: spaceChanges,
        response: { 200: spaceSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ body, caller, place, space }) => {
      const fields = readSpace(body);
      if ((fields.name ?? space.name) !== space.name || fields.fallbackAgent !== undefined) {
        demand(caller, 'account_admin', place, "Changing a space's name or fallback agent");
      }
      return presentSpace(await editSpace(prisma, space, fields));
    },
  );

  api.delete(
    SPACE,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'removeSpace',
        summary: 'Remove a space whose environments have all ended',
        tags,
        params: inSpace,
        querystring: forced,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ query, space }) => {
      await removeSpace(context, space, query.force);
      return {};
    },
  );
}
