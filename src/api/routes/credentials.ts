import { z } from 'zod';
import {
  createCredential,
  editCredential,
  listCredentials,
  readCredential,
} from '../../access/credentials.ts';
import { removeUnlessInUse } from '../../environments/commands/remove-secret.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { levelOf, LEVELS } from '../levels.ts';
import type { Api } from '../route.ts';
import {
  credentialChanges,
  credentialSchema,
  newCredential,
  presentCredential,
  readCredentialFields,
  readSecret,
} from '../wire/credentials.ts';
import { done, forced } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Credentials'];

export function credentialRoutes(api: Api, store: DatabaseContext): void {
  const { prisma } = store.db;
  const { keyring } = store;
  for (const { settings, title, owner, params: atLevel, read, manage } of LEVELS) {
    const all = `${settings}/credentialstore`;
    const one = `${all}/:name`;
    const named = atLevel.extend({ name: z.string() });

    api.get(
      all,
      {
        config: { permission: read },
        schema: {
          operationId: `list${title}Credentials`,
          summary: `List ${owner} credentials`,
          tags,
          params: atLevel,
          response: { 200: z.array(credentialSchema), ...errorReplies(404) },
        },
      },
      async ({ space }) => (await listCredentials(prisma, levelOf(space))).map(presentCredential),
    );

    api.post(
      all,
      {
        config: { permission: manage },
        schema: {
          operationId: `create${title}Credential`,
          summary: `Add to ${owner} credentials`,
          tags,
          params: atLevel,
          body: newCredential,
          response: { 200: done, ...errorReplies(404, 409, 422) },
        },
      },
      async ({ body, space }) => {
        const secret = readSecret(body.cloud_type, body.credential_data, body.cloud_identifier);
        await createCredential(prisma, keyring, levelOf(space), body.name, {
          ...readCredentialFields(body),
          secret,
        });
        return {};
      },
    );

    api.get(
      one,
      {
        config: { permission: read },
        schema: {
          operationId: `get${title}Credential`,
          summary: `Read one of ${owner} credentials`,
          tags,
          params: named,
          response: { 200: credentialSchema, ...errorReplies(404) },
        },
      },
      async ({ params, space }) =>
        presentCredential(await readCredential(prisma, levelOf(space), params.name)),
    );

    api.put(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `edit${title}Credential`,
          summary: `Change one of ${owner} credentials`,
          tags,
          params: named,
          body: credentialChanges,
          response: { 200: done, ...errorReplies(404, 422) },
        },
      },
      async ({ params, body, space }) => {
        const level = levelOf(space);
        const { type, cloudIdentifier } = await readCredential(prisma, level, params.name);
        const secret =
          body.credential_data &&
          readSecret(
            body.cloud_type ?? type,
            body.credential_data,
            body.cloud_identifier ?? cloudIdentifier ?? undefined,
          );
        await editCredential(prisma, keyring, level, params.name, { ...readCredentialFields(body), secret });
        return {};
      },
    );

    api.delete(
      one,
      {
        config: { permission: manage },
        schema: {
          operationId: `remove${title}Credential`,
          summary: `Remove one of ${owner} credentials`,
          tags,
          params: named,
          querystring: forced,
          response: { 200: done, ...errorReplies(404, 409) },
        },
      },
      async ({ params, query, space }) => {
        await removeUnlessInUse(store, 'credential', levelOf(space), params.name, query.force);
        return {};
      },
    );
  }
}
