import { createParameter, editParameter, listParameters, readParameter } from '../../access/parameters.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { redactParameters } from '../../redaction/redact.ts';
import type { Api } from '../route.ts';
import type { Waits } from '../waits.ts';
import { newParameter, parameterChanges, parameterSchema } from '../wire/parameters.ts';
import { namedSettingRoutes } from './named-settings.ts';

export function parameterRoutes(api: Api, context: DatabaseContext, waits: Waits): void {
  const { prisma } = context.db;
  const { keyring } = context;
  namedSettingRoutes(api, context, waits, {
    type: 'parameter',
    segment: 'parameters',
    schemas: { item: parameterSchema, newItem: newParameter, changes: parameterChanges },
    list: (level, query) => listParameters(prisma, keyring, level, query),
    create: (level, body) =>
      createParameter(prisma, keyring, level, { value: '', sensitive: false, ...body }),
    read: (level, name) => readParameter(prisma, keyring, level, name),
    async edit(level, name, body, version) {
      await editParameter(context.db, keyring, level, name, { ...body, version });
      if (body.sensitive) await redactParameters(context);
    },
  });
}
