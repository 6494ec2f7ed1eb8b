import { z } from 'zod';
import type { Level } from '../../access/spaces.ts';
import type { Space } from '../../db/generated/client.ts';
import { removeUnlessInUse } from '../../environments/commands/remove-secret.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { LEVELS } from '../levels.ts';
import type { Api } from '../route.ts';
import { done, forced } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const NOUNS = { credential: 'Credential', parameter: 'Parameter' };

/** What differs between the routes of credentials and those of parameters. */
interface NamedSetting<Item, NewItem, Changes> {
  type: keyof typeof NOUNS;
  /** The part of the path after `/settings/`. */
  segment: string;
  schemas: { item: z.ZodType<Item>; newItem: z.ZodType<NewItem>; changes: z.ZodType<Changes> };
  /** The statuses with which `create` may refuse. */
  createErrors: Parameters<typeof errorReplies>;
  list: (level: Level) => Promise<Item[]>;
  create: (level: Level, body: NewItem) => Promise<unknown>;
  read: (level: Level, name: string) => Promise<Item>;
  edit: (level: Level, name: string, body: Changes) => Promise<unknown>;
}

/** Adds the routes that list, create, read, edit and remove a type of setting, in the account and in a space. */
export function namedSettingRoutes<Item, NewItem, Changes>(
  api: Api,
  context: DatabaseContext,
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
          response: { 200: z.array(schemas.item), ...errorReplies(404) },
        },
      },
      async ({ space }) => setting.list(levelOf(space)),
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
          response: { 200: done, ...errorReplies(...setting.createErrors) },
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
          body: schemas.changes,
          response: { 200: done, ...errorReplies(404, 422) },
        },
      },
      async ({ params, body, space }) => {
        await setting.edit(levelOf(space), params.name, body as Changes);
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
      async ({ params, query, space }) => {
        await removeUnlessInUse(context, type, levelOf(space), params.name, query.force);
        return {};
      },
    );
  }
}

function levelOf(space: Space | undefined): Level {
  return space ?? 'account';
}
