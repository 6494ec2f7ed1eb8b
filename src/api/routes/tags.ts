import { z } from 'zod';
import { type BlueprintRef, findStored } from '../../catalog/blueprints.ts';
import { loadEffectiveTags, overrideTag } from '../../catalog/tag-values.ts';
import { createTag, listTags, removeTag, replaceTag } from '../../catalog/tags.ts';
import { slicePage } from '../../db/paging.ts';
import type { ServerContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  effectiveTagSchema,
  overrideBody,
  overrideChanges,
  presentEffectiveTag,
  presentTag,
  readTag,
  tagBody,
  tagSchema,
} from '../wire/tags.ts';

const tags = ['Tags'];
const named = z.object({ name: z.string() });
const inBlueprint = inSpace.extend({ repository: z.string(), blueprint: z.string() });
const querystring = pagingQuery('the name');

interface Place {
  space: string;
  repository?: string;
  blueprint?: string;
}

interface OverrideLevel {
  title: string;
  url: string;
  params: z.ZodType<Place>;
  withName: z.ZodType<Place & { name: string }>;
}

const OVERRIDE_LEVELS: OverrideLevel[] = [
  { title: 'Space', url: `${SPACE}/settings/tags`, params: inSpace, withName: namedInSpace },
  {
    title: 'Blueprint',
    url: `${SPACE}/repositories/:repository/blueprints/:blueprint/settings/tags`,
    params: inBlueprint,
    withName: inBlueprint.extend(named.shape),
  },
];

export function tagRoutes(api: Api, context: ServerContext): void {
  const { db } = context;

  api.get(
    '/settings/tags',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listTags',
        summary: "List the account's custom tags",
        tags,
        querystring,
        response: { 200: z.array(tagSchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) => {
      const page = slicePage(await listTags(db.prisma), query, ({ name }) => [name]);
      return itemsOf(reply, page).map(presentTag);
    },
  );

  api.post(
    '/settings/tags',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'createTag',
        summary: 'Define a tag',
        tags,
        body: tagBody,
        response: { 200: done, ...errorReplies(409, 422) },
      },
    },
    async ({ body }) => {
      await createTag(db, readTag(body));
      return {};
    },
  );

  api.put(
    '/settings/tags/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'replaceTag',
        summary: "Replace a tag's definition",
        tags,
        description: 'Live environments keep the tags that they have.',
        params: named,
        headers: versionHeaders,
        body: tagBody,
        response: { 200: done, ...errorReplies(404, 409, 412) },
      },
    },
    async ({ params, body, headers }) => {
      await replaceTag(db, params.name, readTag(body), headers['if-match']);
      return {};
    },
  );

  api.delete(
    '/settings/tags/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'removeTag',
        summary: 'Remove a tag and its overrides',
        tags,
        params: named,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await removeTag(db, params.name);
      return {};
    },
  );

  for (const level of OVERRIDE_LEVELS) overrideRoutes(api, context, level);
}

function overrideRoutes(
  api: Api,
  { db, catalog }: ServerContext,
  { title, url, params, withName }: OverrideLevel,
): void {
  const owner = `a ${title.toLowerCase()}`;

  api.get(
    url,
    {
      config: { permission: 'developer' },
      schema: {
        operationId: `list${title}Tags`,
        summary: `List the tags with the values that hold for ${owner}`,
        tags,
        params,
        querystring,
        response: { 200: z.array(effectiveTagSchema), ...errorReplies(404) },
      },
    },
    async ({ params, query, space }, reply) => {
      const blueprint = blueprintOf(params);
      if (blueprint) await findStored(catalog, space, blueprint);
      const tagsOf = await loadEffectiveTags(db.prisma, space.id);
      const page = slicePage(tagsOf(blueprint), query, ({ name }) => [name]);
      return itemsOf(reply, page).map(presentEffectiveTag);
    },
  );

  api.post(
    url,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: `add${title}TagValue`,
        summary: `Override a tag's value for ${owner}`,
        tags,
        params,
        body: overrideBody,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ params, body, space }) => {
      await overrideTag(catalog, space, blueprintOf(params), body);
      return {};
    },
  );

  api.put(
    `${url}/:name`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: `set${title}TagValue`,
        summary: `Set a tag's value for ${owner}`,
        tags,
        params: withName,
        body: overrideChanges,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ params, body: { value }, space }) => {
      await overrideTag(catalog, space, blueprintOf(params), { name: params.name, value });
      return {};
    },
  );

  api.delete(
    `${url}/:name`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: `remove${title}TagValue`,
        summary: `Remove ${owner}'s override of a tag`,
        tags,
        params: withName,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params, space }) => {
      await overrideTag(catalog, space, blueprintOf(params), { name: params.name, value: null });
      return {};
    },
  );
}

function blueprintOf({ repository, blueprint }: Place): BlueprintRef | undefined {
  return blueprint === undefined ? undefined : { name: blueprint, repository };
}
