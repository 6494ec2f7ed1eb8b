import { z } from 'zod';
import { createGroup, editGroup, listGroups, removeGroup } from '../../access/people/groups.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';
import { done } from '../wire/fields.ts';
import { groupChanges, groupSchema, newGroup, presentGroup, readGroup } from '../wire/people.ts';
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
        response: { 200: z.array(groupSchema), ...errorReplies() },
      },
    },
    async () => (await listGroups(db.prisma)).map(presentGroup),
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

  api.put(
    '/groups/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'editGroup',
        summary: "Change a group's users or roles",
        tags,
        params,
        body: groupChanges,
        response: { 200: groupSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, body }) => presentGroup(await editGroup(db, params.name, readGroup(body))),
  );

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
