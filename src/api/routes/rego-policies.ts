import { z } from 'zod';
import { allowanceReader } from '../../access/allowance.ts';
import type { ServerContext } from '../../environments/context.ts';
import { checkConsumption } from '../../environments/planning/consumption.ts';
import {
  createPolicy,
  editPolicy,
  findPolicy,
  listPolicies,
  type PolicyView,
  removePolicy,
  repinPolicy,
} from '../../policies/store.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { done, name, versionHeaders } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import {
  newRegoPolicy,
  presentRegoPolicy,
  readRegoPolicy,
  regoPolicyPatch,
  regoPolicySchema,
  regoPolicyUpdate,
} from '../wire/rego-policies.ts';

const tags = ['Policies'];
const config = { permission: 'account_admin', isStrict: true } as const;
const named = { tags, params: z.object({ name: z.string() }) };

const consumption = z
  .object({ canRunEnvironment: z.boolean(), reason: z.string().nullable().describe('Why not.') })
  .meta({ id: 'Consumption' });

export function regoPolicyRoutes(api: Api, { db, catalog }: ServerContext): void {
  const present = async (policy: PolicyView): Promise<z.infer<typeof regoPolicySchema>> =>
    presentRegoPolicy(policy, await allowanceReader(db.prisma));

  api.get(
    '/policies',
    {
      config,
      schema: {
        operationId: 'listRegoPolicies',
        summary: 'List the Rego policies',
        tags,
        querystring: pagingQuery('the name, the path or the package'),
        response: { 200: z.array(regoPolicySchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) => {
      const spacesOf = await allowanceReader(db.prisma);
      return itemsOf(reply, await listPolicies(db.prisma, query)).map((policy) =>
        presentRegoPolicy(policy, spacesOf),
      );
    },
  );

  api.post(
    '/policies',
    {
      config,
      schema: {
        operationId: 'createRegoPolicy',
        summary: "Add a Rego policy, and pin its file's commit",
        tags,
        body: newRegoPolicy,
        response: { 200: regoPolicySchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ body }) => {
      const file = {
        space: body.space_name,
        repository: body.repository_name,
        path: body.path,
        commit: body.commit,
      };
      return present(await createPolicy(catalog, file, { ...readRegoPolicy(body), name: body.name }));
    },
  );

  api.get(
    '/policies/:name',
    {
      config,
      schema: {
        ...named,
        operationId: 'getRegoPolicy',
        summary: 'Read a Rego policy',
        response: { 200: regoPolicySchema, ...errorReplies(404) },
      },
    },
    async ({ params }) => present(await findPolicy(db.prisma, params.name)),
  );

  api.patch(
    '/policies/:name',
    {
      config,
      schema: {
        ...named,
        operationId: 'patchRegoPolicy',
        summary: "Change a Rego policy's data, spaces or approvers, or disable it",
        headers: versionHeaders,
        body: regoPolicyPatch,
        response: { 200: regoPolicySchema, ...errorReplies(404, 409, 412, 422) },
      },
    },
    async ({ params, body, headers }) =>
      present(await editPolicy(db, params.name, readRegoPolicy(body), headers['if-match'])),
  );

  api.post(
    '/policies/:name/update',
    {
      config,
      schema: {
        ...named,
        operationId: 'updateRegoPolicy',
        summary: 'Pin a Rego policy to the newest commit, or to another commit or file',
        headers: versionHeaders,
        body: regoPolicyUpdate,
        response: { 200: regoPolicySchema, ...errorReplies(404, 409, 412, 422) },
      },
    },
    async ({ params, body, headers }) => {
      const file = {
        space: body.space_name,
        repository: body.repository_name,
        path: body.path,
        commit: body.commit,
      };
      return present(
        await repinPolicy(
          catalog,
          params.name,
          { ...file, data: readRegoPolicy(body).data },
          headers['if-match'],
        ),
      );
    },
  );

  api.delete(
    '/policies/:name',
    {
      config,
      schema: {
        ...named,
        operationId: 'removeRegoPolicy',
        summary: 'Remove a Rego policy',
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await removePolicy(db.prisma, params.name);
      return {};
    },
  );

  api.get(
    `${SPACE}/environments/consumption/run_policies`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'checkConsumption',
        summary: 'Ask the policies in torque.consumption whether the caller may launch',
        tags,
        params: inSpace,
        querystring: z.object({ blueprint_name: name, repository_name: name }).partial(),
        response: { 200: consumption, ...errorReplies(404, 409) },
      },
    },
    async ({ query: { blueprint_name: name, repository_name: repository }, caller, space }) => {
      const { refusals } = await checkConsumption(
        catalog,
        space,
        caller,
        name === undefined ? undefined : { name, repository },
      );
      return {
        canRunEnvironment: refusals.length === 0,
        reason: refusals.map(({ message }) => message).join('\n') || null,
      };
    },
  );
}
