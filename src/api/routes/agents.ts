import { z } from 'zod';
import { allows } from '../../access/allowance.ts';
import { forgetAgent, listAgents } from '../../agents/processes.ts';
import { limitAgent } from '../../agents/routing.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import {
  accountAgentSchema,
  agentChanges,
  agentSchema,
  presentAccountAgent,
  presentAgent,
} from '../wire/agents.ts';
import { done, readAllowance } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Operations'];

export function agentRoutes(api: Api, { db: { prisma } }: DatabaseContext): void {
  api.get(
    '/settings/agents',
    {
      config: { permission: 'account_admin' },
      schema: {
        operationId: 'listAgents',
        summary: 'List the agents that have connected, with their processes',
        tags,
        response: { 200: z.array(accountAgentSchema), ...errorReplies() },
      },
    },
    async () => (await listAgents(prisma)).map(presentAccountAgent),
  );

  api.get(
    `${SPACE}/agents`,
    {
      config: { permission: 'member' },
      schema: {
        operationId: 'listSpaceAgents',
        summary: 'List the agents that a space may use',
        tags,
        params: inSpace,
        response: { 200: z.array(agentSchema), ...errorReplies(404) },
      },
    },
    async ({ space }) =>
      (await listAgents(prisma)).filter((agent) => allows(agent, space.id)).map(presentAgent),
  );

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
