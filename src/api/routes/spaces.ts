import { z } from 'zod';
import { roleIn } from '../../access/people/caller.ts';
import { demand } from '../../access/people/permissions.ts';
import { createSpace, editSpace, listSpaces } from '../../access/spaces.ts';
import { slicePage } from '../../db/paging.ts';
import { removeSpace } from '../../environments/commands/remove-space.ts';
import type { ServerContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { removeAfterTeardowns } from '../provider.ts';
import { type Api, type Edit, inSpace, PATCH, SPACE } from '../route.ts';
import type { Waits } from '../waits.ts';
import { done, forced, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { newSpace, presentSpace, readSpace, spaceChanges, spacePatch, spaceSchema } from '../wire/spaces.ts';

const tags = ['Spaces'];

export function spaceRoutes(api: Api, context: ServerContext, waits: Waits): void {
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
          querystring: pagingQuery('the name'),
          response: { 200: z.array(spaceSchema), ...errorReplies() },
        },
      },
      async ({ caller, query }, reply) => {
        const own = (await listSpaces(prisma)).filter(({ id }) => roleIn(caller, id));
        return itemsOf(
          reply,
          slicePage(own, query, ({ name }) => [name]),
        ).map(presentSpace);
      },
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
      config: { permission: 'reader' },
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

  for (const { method, isStrict, ...schema } of [
    { method: 'PUT', operationId: 'editSpace', summary: 'Change a space', body: spaceChanges },
    { ...PATCH, operationId: 'patchSpace', summary: "Change or clear a space's fields", body: spacePatch },
  ] as Edit<typeof spaceChanges | typeof spacePatch>[]) {
    api.route({
      method,
      url: SPACE,
      config: { permission: 'space_admin', isStrict },
      schema: {
        ...schema,
        tags,
        params: inSpace,
        headers: versionHeaders,
        response: { 200: spaceSchema, ...errorReplies(404, 409, 412) },
      },
      async handler({ body, headers, caller, place, space }) {
        const fields = readSpace(body);
        if ((fields.name ?? space.name) !== space.name || fields.fallbackAgent !== undefined) {
          demand(caller, 'account_admin', place, "Changing a space's name or fallback agent");
        }
        return presentSpace(await editSpace(context.db, space, fields, headers['if-match']));
      },
    });
  }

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
    async ({ query, space }, reply) => {
      await removeAfterTeardowns(context, waits, reply, space.id, () =>
        removeSpace(context, space, query.force),
      );
      return {};
    },
  );
}
