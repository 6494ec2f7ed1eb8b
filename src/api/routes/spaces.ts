import { z } from 'zod';
import { createSpace, editSpace, findSpace, listSpaces } from '../../access/spaces.ts';
import { removeSpace } from '../../environments/remove-space.ts';
import type { Yard } from '../../environments/yard.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { newSpace, presentSpace, readSpace, spaceChanges, spaceSchema } from '../wire/spaces.ts';

const tags = ['Spaces'];

export function spaceRoutes(api: Api, yard: Yard): void {
  const { prisma } = yard.db;

  for (const [url, operationId] of [
    ['/spaces', 'listSpaces'],
    ['/accounts/user_spaces', 'listUserSpaces'],
  ] as const) {
    api.get(
      url,
      {
        schema: {
          operationId,
          summary: 'List spaces',
          tags,
          response: { 200: z.array(spaceSchema), ...errorReplies() },
        },
      },
      async () => (await listSpaces(prisma)).map(presentSpace),
    );
  }

  api.post(
    '/spaces',
    {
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
      schema: {
        operationId: 'getSpace',
        summary: 'Read a space',
        tags,
        params: inSpace,
        response: { 200: spaceSchema, ...errorReplies(404) },
      },
    },
    async ({ params }) => presentSpace(await findSpace(prisma, params.space)),
  );

  api.put(
    SPACE,
    {
      schema: {
        operationId: 'editSpace',
        summary: 'Change a space',
        tags,
        params: inSpace,
        body: spaceChanges,
        response: { 200: spaceSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, body }) =>
      presentSpace(await editSpace(prisma, await findSpace(prisma, params.space), readSpace(body))),
  );

  api.delete(
    SPACE,
    {
      schema: {
        operationId: 'removeSpace',
        summary: 'Remove a space whose environments have all ended',
        tags,
        params: inSpace,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params }) => {
      await removeSpace(yard, await findSpace(prisma, params.space));
      return {};
    },
  );
}
