import { z } from 'zod';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import {
  addAccountLabel,
  findAccountLabel,
  listAccountLabels,
  removeAccountLabel,
  replaceAccountLabel,
} from '../../environments/store/account-labels.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import type { Api } from '../route.ts';
import { done, name, text } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tags'];
const LABELS = '/environments/labels';
const LABEL = `${LABELS}/:key`;

const labelSchema = z.object({ key: z.string(), value: z.string() }).meta({ id: 'AccountLabel' });
const body = z
  .object({ key: name, value: text(500).default('') })
  .meta({ id: 'NewAccountLabel', examples: [{ key: 'team', value: 'payments' }] });
const which = {
  params: z.object({ key: z.string() }),
  querystring: z.object({ label_value: text(500).default('') }),
};

export function accountLabelRoutes(api: Api, { db }: DatabaseContext): void {
  api.get(
    LABELS,
    {
      config: { permission: 'signed_in' },
      schema: {
        operationId: 'listAccountLabels',
        summary: 'List the labels that the account suggests for environments',
        tags,
        querystring: pagingQuery('the key or the value'),
        response: { 200: z.array(labelSchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) => {
      const page = slicePage(await listAccountLabels(db.prisma), query, ({ key, value }) => [key, value]);
      return itemsOf(reply, page);
    },
  );

  api.post(
    LABELS,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'createAccountLabel',
        summary: 'Add a label for environments',
        tags,
        body,
        response: { 200: done, ...errorReplies(409) },
      },
    },
    async ({ body }) => {
      await addAccountLabel(db.prisma, body);
      return {};
    },
  );

  api.get(
    LABEL,
    {
      config: { permission: 'signed_in' },
      schema: {
        operationId: 'getAccountLabel',
        summary: 'Read a label for environments',
        tags,
        ...which,
        response: { 200: labelSchema, ...errorReplies(404) },
      },
    },
    ({ params: { key }, query }) => findAccountLabel(db.prisma, { key, value: query.label_value }),
  );

  api.put(
    LABEL,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'replaceAccountLabel',
        summary: 'Replace a label for environments',
        tags,
        ...which,
        body,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params: { key }, query, body }) => {
      await replaceAccountLabel(db.prisma, { key, value: query.label_value }, body);
      return {};
    },
  );

  api.delete(
    LABEL,
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'removeAccountLabel',
        summary: 'Remove a label for environments',
        tags,
        ...which,
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params: { key }, query }) => {
      await removeAccountLabel(db.prisma, { key, value: query.label_value });
      return {};
    },
  );
}
