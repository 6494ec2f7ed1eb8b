import { z } from 'zod';
import { doOnce } from '../../access/once.ts';
import { demand } from '../../access/people/permissions.ts';
import {
  issueToken,
  listSpaceTokens,
  renameSpaceToken,
  revokeSpaceToken,
  SPACE_TOKEN_SECONDS,
} from '../../access/people/tokens.ts';
import { parseDuration } from '../../blueprint/duration.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace } from '../route.ts';
import { done, idempotencyHeaders, name, time } from '../wire/fields.ts';
import { issuedSchema, presentIssued } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tokens'];
const TOKENS = '/long-token/:space';
const ofToken = inSpace.extend({ token: z.string().describe("The token's id.") });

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

const tokenPatch = z.object({ title: name }).meta({ id: 'TokenPatch', examples: [{ title: 'pipeline' }] });

export function tokenRoutes(api: Api, { db: { prisma }, keyring }: DatabaseContext): void {
  api.post(
    `${TOKENS}/longtoken`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'createToken',
        summary: 'Make a token that opens one space, with your role there',
        tags,
        params: inSpace,
        headers: idempotencyHeaders,
        querystring: newToken,
        response: { 200: issuedSchema, ...errorReplies(404, 409) },
      },
    },
    async ({
      caller,
      place,
      space,
      headers,
      query: { title = 'untitled', duration: seconds = SPACE_TOKEN_SECONDS },
    }) => {
      // A token that could make another would outlive its own revocation.
      demand(caller, 'person', place, 'Making a token');
      const wanted = { title, seconds, spaceId: space.id };
      const repeatable = { key: headers['idempotency-key'], actor: caller.email, request: ['token', wanted] };
      return prisma.$transaction((tx) =>
        doOnce(tx, keyring, repeatable, async () =>
          presentIssued(await issueToken(tx, caller.email, wanted)),
        ),
      );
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
        querystring: pagingQuery("the title or the user's address"),
        response: { 200: z.array(tokenSchema), ...errorReplies(404) },
      },
    },
    async ({ caller, space, query }, reply) =>
      itemsOf(reply, await listSpaceTokens(prisma, caller, space.id, query)).map(
        ({ id, user, title, createdAt, expiresAt }) => ({
          id,
          title,
          user: user.email,
          created_at: createdAt.toISOString(),
          expires_at: expiresAt.toISOString(),
        }),
      ),
  );

  api.patch(
    `${TOKENS}/:token`,
    {
      config: { permission: 'member', isStrict: true },
      schema: {
        operationId: 'renameToken',
        summary: "Change a token's title",
        tags,
        params: ofToken,
        body: tokenPatch,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ caller, space, params, body }) => {
      await renameSpaceToken(prisma, caller, space.id, { id: params.token, title: body.title });
      return {};
    },
  );

  api.delete(
    `${TOKENS}/:token`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'revokeToken',
        summary: 'Revoke a token',
        tags,
        params: ofToken,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ caller, space, params }) => {
      await revokeSpaceToken(prisma, caller, space.id, params.token);
      return {};
    },
  );
}
