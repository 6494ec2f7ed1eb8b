import { z } from 'zod';
import { allows } from '../../access/allowance.ts';
import { forgetAgent, listAgents } from '../../agents/processes.ts';
import { limitAgent } from '../../agents/routing.ts';
import { slicePage } from '../../db/paging.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { listWaitingRuns } from '../../environments/views/runs.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import {
  accountAgentSchema,
  agentChanges,
  agentSchema,
  presentAccountAgent,
  presentAgent,
} from '../wire/agents.ts';
import { done, name, readAllowance } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';
import { presentWaitingRun, waitingRunSchema } from '../wire/runs.ts';

const tags = ['Operations'];
const querystring = pagingQuery('the name');

const WAITING_LISTS = [
  {
    url: '/settings/waiting_runs',
    permission: 'account_admin',
    operationId: 'listAccountWaitingRuns',
    summary: 'List the queued runs of all spaces, and why each waits',
    params: z.object({}),
  },
  {
    url: `${SPACE}/waiting_runs`,
    permission: 'reader',
    operationId: 'listSpaceWaitingRuns',
    summary: 'List the queued runs of the environments that you may see, and why each waits',
    params: inSpace,
  },
] as const;

export function agentRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    '/settings/agents',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listAgents',
        summary: 'List the agents that have connected, with their processes',
        tags,
        querystring,
        response: { 200: z.array(accountAgentSchema), ...errorReplies() },
      },
    },
    async ({ query }, reply) =>
      itemsOf(
        reply,
        slicePage(await listAgents(prisma), query, ({ name }) => [name]),
      ).map(presentAccountAgent),
  );

  api.get(
    `${SPACE}/agents`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'listSpaceAgents',
        summary: 'List the agents that a space may use',
        tags,
        params: inSpace,
        querystring,
        response: { 200: z.array(agentSchema), ...errorReplies(404) },
      },
    },
    async ({ space, query }, reply) => {
      const usable = (await listAgents(prisma)).filter((agent) => allows(agent, space.id));
      return itemsOf(
        reply,
        slicePage(usable, query, ({ name }) => [name]),
      ).map(presentAgent);
    },
  );

  for (const { url, permission, ...schema } of WAITING_LISTS) {
    api.get(
      url,
      {
        config: { permission },
        schema: {
          ...schema,
          tags,
          querystring: pagingQuery("the grain's path or the environment's name").extend({
            agent: name.optional(),
            status: z
              .enum(['queued', 'running'])
              .default('queued')
              .describe('With running, it lists the runs that are under way instead.'),
          }),
          response: { 200: z.array(waitingRunSchema), ...errorReplies(404) },
        },
      },
      async ({ query, caller, place }, reply) =>
        itemsOf(reply, await listWaitingRuns(prisma, caller, place.spaceId, query)).map(presentWaitingRun),
    );
  }

  api.put(
    '/settings/agents/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'limitAgent',
        summary: 'Say which spaces may use an agent',
        tags,
        params: z.object({ name: z.string() }),
        body: agentChanges,
        response: { 200: done, ...errorReplies(404, 422) },
      },
    },
    async ({ params, body }) => {
      await limitAgent(prisma, params.name, readAllowance(body) ?? body.allowed_space_names ?? 'all');
      return {};
    },
  );

  api.delete(
    '/settings/agents/:name',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'forgetAgent',
        summary: 'Forget an agent that is gone',
        description:
          "New runs for its name go to the space's fallback agent. Those already queued keep waiting.",
        tags,
        params: z.object({ name: z.string() }),
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ params }) => {
      await forgetAgent(prisma, params.name);
      return {};
    },
  );
}
