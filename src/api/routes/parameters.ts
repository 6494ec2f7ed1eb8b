import { z } from 'zod';
import { createParameter, editParameter, listParameters, readParameter } from '../../access/parameters.ts';
import { removeUnlessInUse } from '../../environments/commands/remove-secret.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { redactParameters } from '../../redaction/redact.ts';
import { levelOf, LEVELS } from '../levels.ts';
import type { Api } from '../route.ts';
import { done, forced } from '../wire/fields.ts';
import { newParameter, parameterChanges, parameterSchema } from '../wire/parameters.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Parameters'];

export function parameterRoutes(api: Api, store: DatabaseContext): void {
  const { prisma } = store.db;
  const { keyring } = store;
  for (const { settings, title, owner, params: atLevel, read, manage } of LEVELS) {
    const all = `${settings}/parameters`;
    const one = `${all}/:name`;
    const named = atLevel.extend({ name: z.string() });

    api.get(
      all,
      {
        config: { permission: read },
        schema: {
          operationId: `list${title}Parameters`,
          summary: `List ${owner} parameters`,
          tags,
          params: atLevel,
          response: { 200: z.array(parameterSchema), ...errorReplies(404) },
        },
      },
      async ({ space }) => listParameters(prisma, keyring, levelOf(space)),
    );

    api.post(
      all,
      {
        config: { permission: manage },
        schema: {
          operationId: `create${title}Parameter`,
          summary: `Add to ${owner} parameters`,
          tags,
          params: atLevel,
          body: newParameter,
          response: { 200: done, ...errorReplies(404, 409) },
        },
      },
      async ({ body, space }) => {
        await createParameter(prisma, keyring, levelOf(space), {
          value: '',
          sensitive: false,
          ...body,
        });
        return {};
      },
    );

    api.get(
      one,
      {
        config: { permission: read },
        schema: {
          operationId: `get${title}Parameter`,
          summary: `Read one of ${owner} parameters`,
          tags,
          params: named,
          response: { 200: parameterSchema, ...errorReplies(404) },
        },
      },
      async ({ params, space }) => readParameter(prisma, keyring, levelOf(space), params.name),
    );

    api.put(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `edit${title}Parameter`,
          summary: `Change one of ${owner} parameters`,
          tags,
          params: named,
          body: parameterChanges,
          response: { 200: done, ...errorReplies(404, 422) },
        },
      },
      async ({ params, body, space }) => {
        await editParameter(prisma, keyring, levelOf(space), params.name, body);
        if (body.sensitive) await redactParameters(store);
        return {};
      },
    );

    api.delete(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `remove${title}Parameter`,
          summary: `Remove one of ${owner} parameters`,
          tags,
          params: named,
          querystring: forced,
          response: { 200: done, ...errorReplies(404, 409) },
        },
      },
      async ({ params, query, space }) => {
        await removeUnlessInUse(store, 'parameter', levelOf(space), params.name, query.force);
        return {};
      },
    );
  }
}
