import { z } from 'zod';
import { createLabel, editLabel, listLabels, removeLabel } from '../../catalog/labels.ts';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done, name } from '../wire/fields.ts';
import { labelChanges, labelSchema, newLabel, presentLabel } from '../wire/labels.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Blueprints'];
const LABELS = `${SPACE}/labels`;

export function catalogLabelRoutes(api: Api, { db }: DatabaseContext): void {
  api.get(
    LABELS,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'listCatalogLabels',
        summary: "List a space's catalog labels",
        tags,
        params: inSpace,
        querystring: pagingQuery('the name'),
        response: { 200: z.array(labelSchema), ...errorReplies(404) },
      },
    },
    async ({ query, space }, reply) => {
      const page = slicePage(await listLabels(db.prisma, space), query, ({ name }) => [name]);
      return itemsOf(reply, page).map(presentLabel);
    },
  );

  api.post(
    LABELS,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'createCatalogLabel',
        summary: 'Add a catalog label',
        tags,
        params: inSpace,
        body: newLabel,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body: { name, color = 'grey', quick_filter = false }, space }) => {
      await createLabel(db.prisma, space, { name, color, isQuickFilter: quick_filter });
      return {};
    },
  );

  api.put(
    `${LABELS}/update`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'editCatalogLabel',
        summary: 'Change a catalog label',
        tags,
        params: inSpace,
        body: labelChanges,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body: { original_name, name, color, quick_filter }, space }) => {
      await editLabel(db.prisma, space, original_name, { name, color, isQuickFilter: quick_filter });
      return {};
    },
  );

  api.delete(
    LABELS,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'removeCatalogLabel',
        summary: 'Remove a catalog label, also from its blueprints',
        tags,
        params: inSpace,
        querystring: z.object({ name }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ query, space }) => {
      await removeLabel(db.prisma, space, query.name);
      return {};
    },
  );
}
