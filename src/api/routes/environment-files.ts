import { z } from 'zod';
import { listFiles } from '../../environment-files/list.ts';
import {
  enableFile,
  findFile,
  findFileInRepository,
  registerFile,
  unregisterFile,
} from '../../environment-files/register.ts';
import type { ServerContext } from '../../environments/context.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { fileSchema, presentFile } from '../wire/environment-files.ts';
import { done, flag, name, text } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const FILES = `${SPACE}/eac`;
const config = { permission: 'developer', deployment: 'changes' } as const;
const shared = { tags: ['Environments as code'], params: inSpace };
const response = { 200: done, ...errorReplies(404, 409, 422) };

const url = text(5000).describe("The file's `url`.");
const registration = z
  .object({
    repository_name: name,
    environment_file_name: text(5000).describe("The file's path, or its name alone."),
  })
  .meta({
    id: 'FileRegistration',
    examples: [{ repository_name: 'infra', environment_file_name: 'environments/staging.yaml' }],
  });
const enabling = z
  .object({ eac_path: url, enable: flag })
  .meta({ id: 'FileEnabling', examples: [{ eac_path: 'infra/environments/staging.yaml', enable: false }] });
const unregistering = z
  .object({ eac_url: url })
  .meta({ id: 'FileUnregistration', examples: [{ eac_url: 'infra/environments/staging.yaml' }] });

const paging = pagingQuery("the file's url or its environment's name");
const listing = { 200: z.array(fileSchema), ...errorReplies(404) };

export function environmentFileRoutes(api: Api, context: ServerContext): void {
  const { prisma } = context.db;
  api.get(
    FILES,
    {
      config: { permission: 'developer' },
      schema: {
        ...shared,
        operationId: 'listEnvironmentFiles',
        summary: 'List the registered environment files',
        querystring: paging.extend({ all: flag.optional().describe('Also those that are not registered.') }),
        response: listing,
      },
    },
    async ({ space, query }, reply) => {
      const files = await listFiles(context, space, { ...query, isRegistered: query.all ? undefined : true });
      return itemsOf(reply, files).map(presentFile);
    },
  );

  api.get(
    `${FILES}/registration_candidates`,
    {
      config: { permission: 'developer' },
      schema: {
        ...shared,
        operationId: 'listUnregisteredEnvironmentFiles',
        summary: 'List the environment files that are not registered',
        querystring: paging,
        response: listing,
      },
    },
    async ({ space, query }, reply) =>
      itemsOf(reply, await listFiles(context, space, { ...query, isRegistered: false })).map(presentFile),
  );

  api.post(
    `${FILES}/register`,
    {
      config,
      schema: {
        ...{ ...shared, response },
        operationId: 'registerEnvironmentFile',
        summary: 'Keep an environment matching a file',
        description:
          'The file then acts with your rights in the space. Registering it again applies it afresh.',
        body: registration,
      },
    },
    async ({ body, space, caller }) => {
      const file = await findFileInRepository(
        context,
        space,
        body.repository_name,
        body.environment_file_name,
      );
      await registerFile(context, file, caller);
      return {};
    },
  );

  api.put(
    `${FILES}/enable`,
    {
      config,
      schema: {
        ...{ ...shared, response },
        operationId: 'enableEnvironmentFile',
        summary: 'Pause or resume a registered file',
        description: 'A file that you enable acts with your rights in the space.',
        body: enabling,
      },
    },
    async ({ body, space, caller }) => {
      await enableFile(context, await findFile(prisma, space, body.eac_path), body.enable, caller);
      return {};
    },
  );

  api.delete(
    `${FILES}/unregister`,
    {
      config,
      schema: {
        ...{ ...shared, response },
        operationId: 'unregisterEnvironmentFile',
        summary: 'Stop following a file',
        description: 'Its environment stays as it is.',
        body: unregistering,
      },
    },
    async ({ body, space }) => {
      await unregisterFile(context, await findFile(prisma, space, body.eac_url));
      return {};
    },
  );
}
