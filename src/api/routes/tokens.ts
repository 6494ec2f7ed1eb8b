import { z } from 'zod';
import { doOnce } from '../../access/once.ts';
import { parseBlueprintKey } from '../../access/people/limits.ts';
import { demand, may } from '../../access/people/permissions.ts';
import { findServiceAccount, recordTokenMaker } from '../../access/people/service-accounts.ts';
import {
  issueToken,
  listSpaceTokens,
  renameSpaceToken,
  revokeSpaceToken,
  SPACE_TOKEN_SECONDS,
} from '../../access/people/tokens.ts';
import { parseDuration } from '../../blueprint/duration.ts';
import { describeBlueprint } from '../../catalog/listings.ts';
import type { ServerContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace } from '../route.ts';
import { done, emptiable, idempotencyHeaders, name, repeatable, time } from '../wire/fields.ts';
import { issuedSchema, presentIssued } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tokens'];
const TOKENS = '/long-token/:space';
const ofToken = inSpace.extend({ token: z.string().describe("The token's id.") });

const MOST_BLUEPRINTS = 100;

/** To ignore an unknown field such as `blueprint_name` would make a token that may do more than was meant. */
const MEANT_AS_LIMIT =
  /blueprint|workflow|pipeline|environment|service|limit|scope|role|permission|read.?only/i;

// An empty limit is refused: a script's unset variable must not make a token that has none.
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
  service_account: emptiable(
    name.optional().describe("For the space's admins: the name of the service account that gets the token."),
  ),
  pipeline: emptiable(
    name
      .optional()
      .describe(
        "Limits it to the environments that were launched with the same user's tokens for this pipeline.",
      ),
  ),
  blueprints: emptiable(
    repeatable(name)
      .refine(
        (all) => all.length <= MOST_BLUEPRINTS,
        `must name at most ${String(MOST_BLUEPRINTS)} blueprints`,
      )
      .optional()
      .describe(
        'Limits it to these, each as `NAME` or `REPOSITORY/NAME`, and to its pipeline, which is by default its own id.',
      ),
  ),
});

const tokenSchema = z
  .object({
    id: z.string(),
    user: z.string(),
    title: z.string(),
    created_at: time,
    expires_at: time,
    pipeline: z.string().optional().describe('Present if the token is limited.'),
    blueprints: z.array(z.string()).optional(),
  })
  .meta({ id: 'Token' });

const tokenPatch = z.object({ title: name }).meta({ id: 'TokenPatch', examples: [{ title: 'pipeline' }] });

export function tokenRoutes(api: Api, { db: { prisma }, keyring, catalog }: ServerContext): void {
  api.post(
    `${TOKENS}/longtoken`,
    {
      config: { permission: 'reader', isStrictAbout: MEANT_AS_LIMIT },
      schema: {
        operationId: 'createToken',
        summary: "Make a token that opens one space, with your role there or a service account's",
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
      query: {
        title = 'untitled',
        duration: seconds = SPACE_TOKEN_SECONDS,
        service_account: account,
        ...limit
      },
    }) => {
      // A token that could make another would outlive its own revocation.
      demand(caller, 'person', place, 'Making a token');
      if (account !== undefined) demand(caller, 'space_admin', place, "Making a service account's token");
      const { email } = account === undefined ? caller : await findServiceAccount(prisma, space.id, account);
      const publishedOnly = !may(caller, 'developer', place);
      const keys = limit.blueprints?.map(async (key) => {
        const found = await describeBlueprint(catalog, space, { ...parseBlueprintKey(key), publishedOnly });
        return `${found.repositoryName}/${found.name}`;
      });
      const blueprints = keys && [...new Set(await Promise.all(keys))];
      const wanted = { title, seconds, spaceId: space.id, pipeline: limit.pipeline, blueprints };
      const once = {
        key: headers['idempotency-key'],
        actor: caller.email,
        request: ['token', email, wanted],
      };
      return prisma.$transaction((tx) =>
        doOnce(tx, keyring, once, async () => {
          if (account !== undefined) await recordTokenMaker(tx, email, caller.email);
          return presentIssued(await issueToken(tx, email, wanted));
        }),
      );
    },
  );

  api.get(
    `${TOKENS}/longtokens`,
    {
      config: { permission: 'reader' },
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
        ({ id, user, title, createdAt, expiresAt, pipeline, blueprints }) => ({
          ...(pipeline !== null && { pipeline, blueprints }),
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
      config: { permission: 'reader', isStrict: true },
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
      config: { permission: 'reader' },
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
