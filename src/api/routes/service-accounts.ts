import { z } from 'zod';
import { SPACE_ROLE } from '../../access/people/caller.ts';
import {
  createServiceAccount,
  listServiceAccounts,
  removeServiceAccount,
  type ServiceAccount,
  setServiceAccountRole,
} from '../../access/people/service-accounts.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { done, time } from '../wire/fields.ts';
import { shownSpaceRole, spaceRole } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['People'];
const ACCOUNTS = `${SPACE}/service_accounts`;
const config = { permission: 'space_admin', isStrict: true } as const;

const accountSchema = z
  .object({
    name: z.string(),
    email: z.string().describe('How it shows as an owner or an actor. It receives no mail.'),
    space_role: shownSpaceRole,
    created_at: time,
  })
  .meta({ id: 'ServiceAccount' });

const newAccount = z
  .object({
    name: z
      .string()
      .regex(/^[a-z\d][a-z\d_-]{0,62}$/, 'must be up to 63 lower-case letters, digits, "-" and "_"'),
    space_role: spaceRole.optional().describe('Space Member when left out.'),
  })
  .meta({ id: 'NewServiceAccount', examples: [{ name: 'ci', space_role: 'Space Developer' }] });

const accountPatch = z
  .object({ space_role: spaceRole })
  .meta({ id: 'ServiceAccountPatch', examples: [{ space_role: 'Space Viewer' }] });

export function serviceAccountRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    ACCOUNTS,
    {
      config: { ...config, permission: 'developer' },
      schema: {
        operationId: 'listServiceAccounts',
        summary: "List a space's service accounts",
        tags,
        params: inSpace,
        querystring: pagingQuery('the address'),
        response: { 200: z.array(accountSchema), ...errorReplies(404) },
      },
    },
    async ({ space, query }, reply) =>
      itemsOf(reply, await listServiceAccounts(prisma, space.id, query)).map(present),
  );

  api.post(
    ACCOUNTS,
    {
      config,
      schema: {
        operationId: 'createServiceAccount',
        summary: 'Add a service account to a space',
        description:
          'It has no login. Make its tokens with `service_account` on the route that makes a token.',
        tags,
        params: inSpace,
        body: newAccount,
        response: { 200: accountSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ space, body: { name, space_role: role = 'member' } }) =>
      present(await prisma.$transaction((tx) => createServiceAccount(tx, space, { name, role }))),
  );

  api.patch(
    `${ACCOUNTS}/:name`,
    {
      config,
      schema: {
        operationId: 'patchServiceAccount',
        summary: "Change a service account's role",
        tags,
        params: namedInSpace,
        body: accountPatch,
        response: { 200: accountSchema, ...errorReplies(404) },
      },
    },
    async ({ space, params: { name }, body }) =>
      present(await setServiceAccountRole(prisma, space.id, { name, role: body.space_role })),
  );

  api.delete(
    `${ACCOUNTS}/:name`,
    {
      config,
      schema: {
        operationId: 'removeServiceAccount',
        summary: 'Remove a service account with its tokens',
        tags,
        params: namedInSpace,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ space, params }) => {
      await removeServiceAccount(prisma, space.id, params.name);
      return {};
    },
  );
}

function present({ name, email, role, createdAt }: ServiceAccount): z.infer<typeof accountSchema> {
  return { name, email, space_role: SPACE_ROLE[role], created_at: createdAt.toISOString() };
}
