import { z } from 'zod';
import { withinLimit } from '../../access/people/limits.ts';
import { may } from '../../access/people/permissions.ts';
import { decodeText } from '../../blueprint/decode.ts';
import { findBlueprint } from '../../catalog/blueprints.ts';
import { loadItems } from '../../catalog/items.ts';
import { describeBlueprint, listAssets, listBlueprints, setPublished } from '../../catalog/listings.ts';
import { loadPolicies, loadPolicy } from '../../catalog/policies.ts';
import type { ServerContext } from '../../environments/context.ts';
import { describeInputs } from '../../environments/planning/inputs.ts';
import { countLiveEnvironments } from '../../environments/views/list.ts';
import { checkListings } from '../../environments/views/missing.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import {
  assetListSchema,
  blueprintSchema,
  catalogItemSchema,
  presentAsset,
  presentBlueprint,
  whichRepository,
} from '../wire/blueprints.ts';
import { count, done, flag, name, oneOf } from '../wire/fields.ts';
import { errorReplies, presentProblem } from '../wire/problems.ts';

const tags = ['Blueprints'];
const publication = whichRepository
  .extend({ blueprint_name: name })
  .meta({ id: 'Publication', examples: [{ blueprint_name: 'static-site' }] });
const blueprintText = z.object({ content: z.string() }).meta({ id: 'BlueprintText' });

const listQuery = pagingQuery('the name').extend({
  repository_name: name.optional(),
  wait: count
    .max(30)
    .optional()
    .describe('The most seconds to wait for syncs that are under way. With 0, none.'),
  check: flag.optional().describe("For the space's developers: add `missing` to each blueprint."),
  sub_type: oneOf(['blueprint', 'workflow'])
    .optional()
    .describe('By default workflows are left out, except that the catalog has those of the scope `space`.'),
  only_favorites: flag.optional().describe('Grainyard has no favorites.'),
});

const LISTS = [
  {
    path: 'blueprints',
    operationId: 'listBlueprints',
    summary: 'List blueprints, with their errors',
    publishedOnly: false,
    type: 'blueprint',
  },
  {
    path: 'catalog',
    operationId: 'listCatalog',
    summary: 'List published blueprints',
    publishedOnly: true,
    type: 'launchable',
  },
  {
    path: 'asset-library',
    operationId: 'listAssetLibrary',
    summary: 'List the blueprints in the asset library',
    publishedOnly: false,
    type: undefined,
  },
] as const;

export function blueprintRoutes(api: Api, context: ServerContext): void {
  const { db, catalog } = context;

  for (const { path, publishedOnly, type, ...about } of LISTS) {
    api.get(
      `${SPACE}/${path}`,
      {
        config: { permission: 'reader' },
        schema: {
          ...about,
          tags,
          params: inSpace,
          querystring: listQuery,
          response: { 200: z.array(blueprintSchema), ...errorReplies(404) },
        },
      },
      async ({ query, caller, place, space }, reply) => {
        if (query.only_favorites) return itemsOf(reply, { items: [], total: 0 });
        const isDeveloper = may(caller, 'developer', place);
        const { skip, take, search, wait } = query;
        const page = await listBlueprints(catalog, space, {
          ...{ skip, take, search, repository: query.repository_name },
          type: query.sub_type ?? type,
          publishedOnly: publishedOnly || !isDeveloper,
          inAssetLibrary: path === 'asset-library',
          milliseconds: wait === undefined ? undefined : wait * 1000,
        });
        const listings = itemsOf(reply, page);
        const missingOf =
          query.check && isDeveloper ? await checkListings(context, space, listings) : undefined;
        const live = await countLiveEnvironments(context, space);
        const policyOf = await loadPolicies(db.prisma, space.id);
        const itemOf = await loadItems(db.prisma, space.id);
        return listings.map((listing) => ({
          ...presentBlueprint(listing, live, policyOf(listing.repositoryName, listing.name), itemOf(listing)),
          missing: missingOf?.get(listing)?.map(presentProblem),
        }));
      },
    );
  }

  api.get(
    `${SPACE}/catalog/:name`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'getBlueprint',
        summary: "Read a blueprint's inputs and outputs",
        tags,
        params: namedInSpace,
        querystring: whichRepository,
        response: { 200: catalogItemSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, query, caller, place, space }) => {
      const listing = await describeBlueprint(catalog, space, {
        publishedOnly: !may(caller, 'developer', place),
        ...withinLimit(caller, { name: params.name, repository: query.repository_name }),
      });
      const inputs = await describeInputs(db.prisma, context.keyring, space.id, listing.outline.inputs);
      const itemOf = await loadItems(db.prisma, space.id);
      const details = presentBlueprint(
        { ...listing, outline: { ...listing.outline, inputs } },
        await countLiveEnvironments(context, space),
        await loadPolicy(db.prisma, space.id, { name: listing.name, repository: listing.repositoryName }),
        itemOf(listing),
      );
      return { details, tags: details.tags, policies: details.policies };
    },
  );

  api.get(
    `${SPACE}/blueprints/:name/editable`,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'getBlueprintText',
        summary: "Read a blueprint's YAML",
        tags,
        params: namedInSpace,
        querystring: whichRepository,
        response: { 200: blueprintText, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, query, space }) => {
      const { content } = await findBlueprint(catalog, space, {
        name: params.name,
        repository: query.repository_name,
      });
      return { content: decodeText(content) };
    },
  );

  api.get(
    `${SPACE}/repositories/:name/assets`,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: 'listAssets',
        summary: 'List what a sync discovered in a repository, with the blueprint generated for each',
        tags,
        params: namedInSpace,
        querystring: pagingQuery("the path or the blueprint's name"),
        response: { 200: assetListSchema, ...errorReplies(404) },
      },
    },
    async ({ params, query, space }, reply) => {
      return {
        assets: itemsOf(reply, await listAssets(catalog, space, params.name, query)).map(presentAsset),
      };
    },
  );

  api.post(
    `${SPACE}/catalog`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'publishBlueprint',
        summary: 'Publish a blueprint',
        tags,
        params: inSpace,
        body: publication,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body, space }) => {
      await setPublished(
        catalog,
        space,
        { name: body.blueprint_name, repository: body.repository_name },
        true,
      );
      return {};
    },
  );

  api.delete(
    `${SPACE}/catalog/:name`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'unpublishBlueprint',
        summary: 'Take a blueprint out of the catalog',
        tags,
        params: namedInSpace,
        querystring: whichRepository,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params, query, space }) => {
      await setPublished(catalog, space, { name: params.name, repository: query.repository_name }, false);
      return {};
    },
  );
}
