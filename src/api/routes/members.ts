import { z } from 'zod';
import { SPACE_ROLE } from '../../access/people/caller.ts';
import { grantRole, listMembers, removeMember } from '../../access/people/members.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done } from '../wire/fields.ts';
import { email, shownSpaceRole, spaceRole } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['People'];

const memberSchema = z
  .object({
    email: z.string(),
    space_role: shownSpaceRole,
    group: z.string().nullable().describe('The group that gives the role.'),
    from_provider: z.boolean().describe("The role is in the user's claims at the identity provider."),
  })
  .meta({ id: 'SpaceMember' });

const newMember = z
  .object({ email, space_role: spaceRole.optional().describe('Space Member when left out.') })
  .meta({ id: 'NewSpaceMember', examples: [{ email: 'dev@example.com', space_role: 'Space Developer' }] });

export function memberRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    `${SPACE}/users`,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'listMembers',
        summary: "List a space's users and their roles",
        tags,
        params: inSpace,
        querystring: pagingQuery("the address or the group's name"),
        response: { 200: z.array(memberSchema), ...errorReplies(404) },
      },
    },
    async ({ space, query }, reply) =>
      itemsOf(reply, await listMembers(prisma, space.id, query)).map(
        ({ email, role, group = null, fromProvider = false }) => ({
          email,
          group,
          from_provider: fromProvider,
          space_role: SPACE_ROLE[role],
        }),
      ),
  );

  api.post(
    `${SPACE}/users`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'grantRole',
        summary: 'Give a user a role in a space, or change it',
        tags,
        params: inSpace,
        body: newMember,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ space, body }) => {
      await grantRole(prisma, space.id, body.email, body.space_role ?? 'member');
      return {};
    },
  );

  api.delete(
    `${SPACE}/users/:email`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'removeMember',
        summary: "Take away a user's role in a space",
        tags,
        params: inSpace.extend({ email }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ space, params }) => {
      await removeMember(prisma, space.id, params.email);
      return {};
    },
  );
}
