import { z } from 'zod';
import { checkKey } from '../../access/check-key.ts';
import {
  createCredential,
  editCredential,
  listCredentials,
  readCredential,
} from '../../access/credentials.ts';
import { requireVersion } from '../../access/versions.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { CredentialSecret } from '../../protocol/credentials.ts';
import { levelOf, LEVELS } from '../levels.ts';
import type { Api } from '../route.ts';
import type { Waits } from '../waits.ts';
import { patchSecret, readSecret } from '../wire/credential-data.ts';
import {
  credentialChanges,
  credentialPatch,
  credentialSchema,
  newCredential,
  presentCredential,
  readCredentialFields,
} from '../wire/credentials.ts';
import { done, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { namedSettingRoutes } from './named-settings.ts';

export function credentialRoutes(api: Api, context: DatabaseContext, waits: Waits): void {
  const { prisma } = context.db;
  const { keyring } = context;
  namedSettingRoutes(api, context, waits, {
    type: 'credential',
    segment: 'credentialstore',
    schemas: { item: credentialSchema, newItem: newCredential, changes: credentialChanges },
    async list(level, query) {
      const { items, total } = await listCredentials(prisma, keyring, level, query);
      return { items: items.map(presentCredential), total };
    },
    async create(level, body) {
      const secret = await checked(readSecret(body.cloud_type, body.credential_data, body.cloud_identifier));
      await createCredential(prisma, keyring, level, body.name, { ...readCredentialFields(body), secret });
    },
    read: async (level, name) => presentCredential(await readCredential(prisma, keyring, level, name)),
    async edit(level, name, body, version) {
      const { type, cloudIdentifier } = await readCredential(prisma, keyring, level, name);
      const identifier = body.cloud_identifier ?? cloudIdentifier ?? undefined;
      const data = body.credential_data;
      const secret = data && (await checked(readSecret(body.cloud_type ?? type, data, identifier)));
      await editCredential(context.db, keyring, level, name, {
        ...readCredentialFields(body),
        secret,
        version,
      });
    },
  });

  for (const { settings, title, owner, params, manage } of LEVELS) {
    api.patch(
      `${settings}/credentialstore/:name`,
      {
        config: { permission: manage, isStrict: true },
        schema: {
          operationId: `patch${title}Credential`,
          summary: `Change parts of one of ${owner} credentials, and keep the rest`,
          tags: ['Credentials'],
          params: params.extend({ name: z.string() }),
          headers: versionHeaders,
          body: credentialPatch,
          response: { 200: done, ...errorReplies(404, 412, 422) },
        },
      },
      async ({ params: { name }, body, headers, space }) => {
        const level = levelOf(space);
        const stored = await readCredential(prisma, keyring, level, name);
        requireVersion(`The credential "${name}"`, stored.version, headers['if-match']);
        const secret =
          body.credential_data && (await checked(patchSecret(stored.secret, body.credential_data)));
        // The patched secret holds what was read, and must not undo an edit that has come in between.
        await editCredential(context.db, keyring, level, name, {
          ...readCredentialFields(body),
          secret,
          version: stored.version,
        });
        return {};
      },
    );
  }
}

async function checked(secret: CredentialSecret): Promise<CredentialSecret> {
  if (secret.type === 'ssh') await checkKey(secret);
  return secret;
}
