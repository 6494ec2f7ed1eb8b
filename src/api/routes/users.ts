import { z } from 'zod';
import { createUser, editUser, findUser, listUsers, removeUser } from '../../access/people/users.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';
import { count, done } from '../wire/fields.ts';
import { email, newUser, presentUser, readUser, userChanges, userSchema } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['People'];
const USERS = '/accounts/users';
const USER = `${USERS}/:email`;
const PAGE = 1000;
const params = z.object({ email });

export function userRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    USERS,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listUsers',
        summary: 'List users',
        tags,
        querystring: z.object({ skip: count.optional().describe(`A reply has ${String(PAGE)} at most.`) }),
        response: { 200: z.array(userSchema), ...errorReplies() },
      },
    },
    async ({ query }) => (await listUsers(prisma, { skip: query.skip ?? 0, take: PAGE })).map(presentUser),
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

  api.put(
    USER,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'editUser',
        summary: "Change a user's name, role or password",
        tags,
        params,
        body: userChanges,
        response: { 200: userSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, body, caller }) =>
      presentUser(await editUser(prisma, params.email, readUser(body), caller.token?.id)),
  );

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
