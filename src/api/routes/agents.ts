import { z } from 'zod';
import { findSpace } from '../../access/spaces.ts';
import { forgetAgent, listAgents } from '../../environments/agents/processes.ts';
import type { Store } from '../../environments/yard.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { agentSchema, presentAgent } from '../wire/agents.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Operations'];

export function agentRoutes(api: Api, { db: { prisma } }: Store): void {
  api.get(
    '/settings/agents',
    {
      schema: {
        operationId: 'listAgents',
        summary: 'List the agents that have connected, with their processes',
        tags,
        response: { 200: z.array(agentSchema), ...errorReplies() },
      },
    },
    async () => (await listAgents(prisma)).map(presentAgent),
  );

  api.get(
    `${SPACE}/agents`,
    {
      schema: {
        operationId: 'listSpaceAgents',
        summary: 'List the agents that a space may use, which is all of them',
        tags,
        params: inSpace,
        response: { 200: z.array(agentSchema), ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await findSpace(prisma, params.space);
      return (await listAgents(prisma)).map(presentAgent);
    },
  );

  api.delete(
    '/settings/agents/:name',
    {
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
