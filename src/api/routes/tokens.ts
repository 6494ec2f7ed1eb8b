import { z } from 'zod';
import { demand } from '../../access/people/permissions.ts';
import {
  issueToken,
  listSpaceTokens,
  revokeSpaceToken,
  SPACE_TOKEN_SECONDS,
} from '../../access/people/tokens.ts';
import { parseDuration } from '../../blueprint/duration.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { type Api, inSpace } from '../route.ts';
import { done, name, time } from '../wire/fields.ts';
import { issuedSchema, presentIssued } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tokens'];
const TOKENS = '/long-token/:space';

const newToken = z.object({
  title: name.optional(),
  duration: z
    .string()
    .transform((text) => parseDuration(text, new Date()) ?? 0)
    .refine(
      (seconds) => seconds > 0 && seconds <= 5 * 366 * 86_400,
      'must be an ISO 8601 duration of up to 5 years, such as P90D',
    )
    .optional()
    .describe('How long it lasts, in ISO 8601. A year when left out.'),
});

const tokenSchema = z
  .object({ id: z.string(), user: z.string(), title: z.string(), created_at: time, expires_at: time })
  .meta({ id: 'Token' });

export function tokenRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.post(
    `${TOKENS}/longtoken`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'createToken',
        summary: 'Make a token that opens one space, with your role there',
        tags,
        params: inSpace,
        querystring: newToken,
        response: { 200: issuedSchema, ...errorReplies(404) },
      },
    },
    async ({
      caller,
      place,
      space,
      query: { title = 'untitled', duration: seconds = SPACE_TOKEN_SECONDS },
    }) => {
      // A token that could make another would outlive its own revocation.
      demand(caller, 'person', place, 'Making a token');
      return presentIssued(await issueToken(prisma, caller.email, { title, seconds, spaceId: space.id }));
    },
  );

  api.get(
    `${TOKENS}/longtokens`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'listTokens',
        summary: "List your tokens for a space, or as its admin everyone's",
        tags,
        params: inSpace,
        response: { 200: z.array(tokenSchema), ...errorReplies(404) },
      },
    },
    async ({ caller, space }) =>
      (await listSpaceTokens(prisma, caller, space.id)).map(({ id, user, title, createdAt, expiresAt }) => ({
        id,
        title,
        user: user.email,
        created_at: createdAt.toISOString(),
        expires_at: expiresAt.toISOString(),
      })),
  );

  api.delete(
    `${TOKENS}/:token`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'revokeToken',
        summary: 'Revoke a token',
        tags,
        params: inSpace.extend({ token: z.string().describe("The token's id.") }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ caller, space, params }) => {
      await revokeSpaceToken(prisma, caller, space.id, params.token);
      return {};
    },
  );
}
