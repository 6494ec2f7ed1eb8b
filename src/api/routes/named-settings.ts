import { z } from 'zod';
import type { Level, SettingsQuery } from '../../access/spaces.ts';
import type { Paged } from '../../db/paging.ts';
import { removeUnlessInUse } from '../../environments/commands/remove-secret.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { levelOf, LEVELS } from '../levels.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { removeAfterTeardowns } from '../provider.ts';
import type { Api } from '../route.ts';
import type { Waits } from '../waits.ts';
import { done, flag, forced, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const NOUNS = { credential: 'Credential', parameter: 'Parameter' };

const listQuery = pagingQuery('the name or the description').extend({
  inherited: flag.optional().describe("In a space: also list the account's that it can use."),
});

/** What differs between the routes of credentials and those of parameters. */
interface NamedSetting<Item, NewItem, Changes> {
  type: keyof typeof NOUNS;
  /** The part of the path after `/settings/`. */
  segment: string;
  schemas: { item: z.ZodType<Item>; newItem: z.ZodType<NewItem>; changes: z.ZodType<Changes> };
  list: (level: Level, query: SettingsQuery) => Promise<Paged<Item>>;
  create: (level: Level, body: NewItem) => Promise<unknown>;
  read: (level: Level, name: string) => Promise<Item>;
  edit: (level: Level, name: string, body: Changes, version?: string) => Promise<unknown>;
}

/** Adds the routes that list, create, read, edit and remove a type of setting, in the account and in a space. */
export function namedSettingRoutes<Item, NewItem, Changes>(
  api: Api,
  context: DatabaseContext,
  waits: Waits,
  setting: NamedSetting<Item, NewItem, Changes>,
): void {
  const { type, segment } = setting;
  // Fastify cannot infer a route's types from generic schemas, so each validated body is cast below.
  const schemas: Record<keyof typeof setting.schemas, z.ZodType> = setting.schemas;
  const tags = [`${NOUNS[type]}s`];
  for (const { settings, title, owner, params: atLevel, read, manage } of LEVELS) {
    const all = `${settings}/${segment}`;
    const one = `${all}/:name`;
    const named = atLevel.extend({ name: z.string() });
    const noun = title + NOUNS[type];

    api.get(
      all,
      {
        config: { permission: read },
        schema: {
          operationId: `list${noun}s`,
          summary: `List ${owner} ${type}s`,
          tags,
          params: atLevel,
          querystring: listQuery,
          response: { 200: z.array(schemas.item), ...errorReplies(404) },
        },
      },
      async ({ space, query }, reply) => itemsOf(reply, await setting.list(levelOf(space), query)),
    );

    api.post(
      all,
      {
        config: { permission: manage },
        schema: {
          operationId: `create${noun}`,
          summary: `Add to ${owner} ${type}s`,
          tags,
          params: atLevel,
          body: schemas.newItem,
          response: { 200: done, ...errorReplies(404, 409, 422) },
        },
      },
      async ({ body, space }) => {
        await setting.create(levelOf(space), body as NewItem);
        return {};
      },
    );

    api.get(
      one,
      {
        config: { permission: read },
        schema: {
          operationId: `get${noun}`,
          summary: `Read one of ${owner} ${type}s`,
          tags,
          params: named,
          response: { 200: schemas.item, ...errorReplies(404) },
        },
      },
      async ({ params, space }) => setting.read(levelOf(space), params.name),
    );

    api.put(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `edit${noun}`,
          summary: `Change one of ${owner} ${type}s`,
          tags,
          params: named,
          headers: versionHeaders,
          body: schemas.changes,
          response: { 200: done, ...errorReplies(404, 412, 422) },
        },
      },
      async ({ params, body, headers, space }) => {
        await setting.edit(levelOf(space), params.name, body as Changes, headers['if-match']);
        return {};
      },
    );

    api.delete(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `remove${noun}`,
          summary: `Remove one of ${owner} ${type}s`,
          tags,
          params: named,
          querystring: forced,
          response: { 200: done, ...errorReplies(404, 409) },
        },
      },
      async ({ params, query, space }, reply) => {
        const level = levelOf(space);
        await removeAfterTeardowns(context, waits, reply, level === 'account' ? undefined : space.id, () =>
          removeUnlessInUse(context, type, level, params.name, query.force),
        );
        return {};
      },
    );
  }
}
