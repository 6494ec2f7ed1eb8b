import { z } from 'zod';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import {
  createSource,
  listSources,
  readSource,
  removeSource,
  replaceSource,
} from '../../inputs/sources/store.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import type { Api } from '../route.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import {
  inputSourceBody,
  inputSourceSchema,
  presentInputSource,
  readInputSource,
} from '../wire/input-sources.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Input sources'];
const SOURCES = '/input_sources';
const SOURCE = `${SOURCES}/:name`;
const config = { permission: 'account_admin' } as const;
const params = z.object({ name: z.string() });

export function inputSourceRoutes(api: Api, { db, keyring }: DatabaseContext): void {
  api.get(
    SOURCES,
    {
      config,
      schema: {
        operationId: 'listInputSources',
        summary: 'List the input sources',
        tags,
        querystring: pagingQuery('the name or the description'),
        response: { 200: z.array(inputSourceSchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) => {
      const page = slicePage(await listSources(db.prisma, keyring), query, ({ name, description }) => [
        name,
        description,
      ]);
      return itemsOf(reply, page).map(presentInputSource);
    },
  );

  api.post(
    SOURCES,
    {
      config,
      schema: {
        operationId: 'createInputSource',
        summary: 'Add an input source',
        tags,
        body: inputSourceBody,
        response: { 200: done, ...errorReplies(409, 422) },
      },
    },
    async ({ body }) => {
      await createSource(db.prisma, keyring, readInputSource(body));
      return {};
    },
  );

  api.get(
    SOURCE,
    {
      config,
      schema: {
        operationId: 'getInputSource',
        summary: 'Read an input source',
        tags,
        params,
        response: { 200: inputSourceSchema, ...errorReplies(404) },
      },
    },
    async ({ params: { name } }) => presentInputSource(await readSource(db.prisma, keyring, name)),
  );

  api.put(
    SOURCE,
    {
      config,
      schema: {
        operationId: 'editInputSource',
        summary: 'Replace an input source',
        tags,
        params,
        headers: versionHeaders,
        body: inputSourceBody,
        response: { 200: done, ...errorReplies(404, 409, 412, 422) },
      },
    },
    async ({ params: { name }, body, headers }) => {
      await replaceSource(db, keyring, name, readInputSource(body), headers['if-match']);
      return {};
    },
  );

  api.delete(
    SOURCE,
    {
      config,
      schema: {
        operationId: 'removeInputSource',
        summary: 'Remove an input source',
        tags,
        params,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params: { name } }) => {
      await removeSource(db.prisma, name);
      return {};
    },
  );
}
