import { z } from 'zod';
import { createUser, editUser, findUser, listUsers, removeUser } from '../../access/people/users.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, type Edit, PATCH } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { email, newUser, presentUser, readUser, userChanges, userPatch, userSchema } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['People'];
const USERS = '/accounts/users';
const USER = `${USERS}/:email`;
const PAGE = 1000;
const params = z.object({ email });

export function userRoutes(api: Api, { db }: DatabaseContext): void {
  const { prisma } = db;

  api.get(
    USERS,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listUsers',
        summary: 'List users',
        tags,
        description: `A reply has ${String(PAGE)} at most.`,
        querystring: pagingQuery('the address, or the first or last name'),
        response: { 200: z.array(userSchema), ...errorReplies() },
      },
    },
    async ({ query: { take = PAGE, ...query } }, reply) =>
      itemsOf(reply, await listUsers(prisma, { ...query, take: Math.min(take, PAGE) })).map(presentUser),
  );

  api.post(
    USERS,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'createUser',
        summary: 'Add a user',
        tags,
        body: newUser,
        response: { 200: userSchema, ...errorReplies(409, 422) },
      },
    },
    async ({ body }) => presentUser(await createUser(prisma, body.email, readUser(body))),
  );

  api.get(
    USER,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'getUser',
        summary: 'Read a user',
        tags,
        params,
        response: { 200: userSchema, ...errorReplies(404) },
      },
    },
    async ({ params }) => presentUser(await findUser(prisma, params.email)),
  );

  for (const { method, isStrict, ...schema } of [
    {
      method: 'PUT',
      operationId: 'editUser',
      summary: "Change a user's name, role or password",
      body: userChanges,
    },
    { ...PATCH, operationId: 'patchUser', summary: "Change or clear a user's fields", body: userPatch },
  ] as Edit<typeof userChanges | typeof userPatch>[]) {
    api.route({
      method,
      url: USER,
      config: { permission: 'account_admin', isStrict },
      schema: {
        ...schema,
        tags,
        params,
        headers: versionHeaders,
        response: { 200: userSchema, ...errorReplies(404, 409, 412, 422) },
      },
      async handler({ params, body, headers, caller }) {
        const options = { kept: caller.token?.id, version: headers['if-match'] };
        return presentUser(await editUser(db, params.email, readUser(body), options));
      },
    });
  }

  api.delete(
    USER,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'removeUser',
        summary: 'Remove a user, with their tokens',
        tags,
        params,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params }) => {
      await removeUser(prisma, params.email);
      return {};
    },
  );
}
