import {
  createCredential,
  editCredential,
  listCredentials,
  readCredential,
} from '../../access/credentials.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';
import {
  credentialChanges,
  credentialSchema,
  newCredential,
  presentCredential,
  readCredentialFields,
  readSecret,
} from '../wire/credentials.ts';
import { namedSettingRoutes } from './named-settings.ts';

export function credentialRoutes(api: Api, context: DatabaseContext): void {
  const { prisma } = context.db;
  const { keyring } = context;
  namedSettingRoutes(api, context, {
    type: 'credential',
    segment: 'credentialstore',
    schemas: { item: credentialSchema, newItem: newCredential, changes: credentialChanges },
    createErrors: [404, 409, 422],
    list: async (level) => (await listCredentials(prisma, level)).map(presentCredential),
    async create(level, body) {
      const secret = readSecret(body.cloud_type, body.credential_data, body.cloud_identifier);
      await createCredential(prisma, keyring, level, body.name, { ...readCredentialFields(body), secret });
    },
    read: async (level, name) => presentCredential(await readCredential(prisma, level, name)),
    async edit(level, name, body) {
      const { type, cloudIdentifier } = await readCredential(prisma, level, name);
      const secret =
        body.credential_data &&
        readSecret(
          body.cloud_type ?? type,
          body.credential_data,
          body.cloud_identifier ?? cloudIdentifier ?? undefined,
        );
      await editCredential(prisma, keyring, level, name, { ...readCredentialFields(body), secret });
    },
  });
}
