import { z } from 'zod';
import { createGroup, editGroup, findGroup, listGroups, removeGroup } from '../../access/people/groups.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, type Edit, PATCH } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { groupChanges, groupPatch, groupSchema, newGroup, presentGroup, readGroup } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['People'];
const params = z.object({ name: z.string() });

export function groupRoutes(api: Api, { db }: DatabaseContext): void {
  api.get(
    '/groups',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listGroups',
        summary: 'List groups',
        tags,
        querystring: pagingQuery('the name or the description'),
        response: { 200: z.array(groupSchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) => itemsOf(reply, await listGroups(db.prisma, query)).map(presentGroup),
  );

  api.post(
    '/groups',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'createGroup',
        summary: 'Create a group',
        tags,
        body: newGroup,
        response: { 200: groupSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ body }) => presentGroup(await createGroup(db, { ...readGroup(body), name: body.group_name })),
  );

  api.get(
    '/groups/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'getGroup',
        summary: 'Read a group',
        tags,
        params,
        response: { 200: groupSchema, ...errorReplies(404) },
      },
    },
    async ({ params }) => presentGroup(await findGroup(db.prisma, params.name)),
  );

  for (const { method, isStrict, ...schema } of [
    {
      method: 'PUT',
      operationId: 'editGroup',
      summary: "Change a group's users or roles",
      body: groupChanges,
    },
    {
      ...PATCH,
      operationId: 'patchGroup',
      summary: "Add or remove a group's users, or change its fields",
      body: groupPatch,
    },
  ] as Edit<typeof groupChanges | typeof groupPatch>[]) {
    api.route({
      method,
      url: '/groups/:name',
      config: { permission: 'account_admin', isStrict },
      schema: {
        ...schema,
        tags,
        params,
        headers: versionHeaders,
        response: { 200: groupSchema, ...errorReplies(404, 409, 412, 422) },
      },
      handler: async ({ params, body, headers }) =>
        presentGroup(await editGroup(db, params.name, readGroup(body), headers['if-match'])),
    });
  }

  api.delete(
    '/groups/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'removeGroup',
        summary: 'Remove a group',
        tags,
        params,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await removeGroup(db.prisma, params.name);
      return {};
    },
  );
}
