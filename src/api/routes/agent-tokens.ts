import { z } from 'zod';
import { createAgent, revokeAgentToken, rotateAgentToken } from '../../agents/tokens.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';
import { allowanceFields, done, pathName, readAllowance } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const config = { permission: 'account_admin', isStrict: true } as const;
const tags = ['Operations'];
const params = z.object({ name: z.string() });

const newAgent = allowanceFields
  .extend({ name: pathName.max(100).describe('What blueprints call it in `spec.agent.name`.') })
  .meta({ id: 'NewAgent', examples: [{ name: 'east', allowed_space_names: ['default'] }] });

const agentToken = z
  .object({
    name: z.string(),
    token: z.string().describe('For GRAINYARD_AGENT_TOKEN. Shown only this once.'),
  })
  .meta({ id: 'AgentToken' });

export function agentTokenRoutes(api: Api, { db }: DatabaseContext): void {
  api.post(
    '/settings/agents',
    {
      config,
      schema: {
        operationId: 'createAgent',
        summary: 'Add an agent that dials out over HTTPS',
        tags,
        body: newAgent,
        response: { 200: agentToken, ...errorReplies(409, 422) },
      },
    },
    async ({ body }) => ({
      name: body.name,
      token: await createAgent(
        db.prisma,
        body.name,
        readAllowance(body) ?? body.allowed_space_names ?? 'all',
      ),
    }),
  );

  api.post(
    '/settings/agents/:name/token',
    {
      config,
      schema: {
        operationId: 'rotateAgentToken',
        summary: 'Give an agent a new token',
        description: 'A process with the token before it finishes its runs, and then exits.',
        ...{ tags, params },
        response: { 200: agentToken, ...errorReplies(404) },
      },
    },
    async ({ params: { name } }) => ({ name, token: await rotateAgentToken(db.prisma, name) }),
  );

  api.delete(
    '/settings/agents/:name/token',
    {
      config,
      schema: {
        operationId: 'revokeAgentToken',
        summary: "Revoke an agent's token",
        description: 'Nothing more is accepted from its processes, so their runs are interrupted.',
        ...{ tags, params },
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params: { name } }) => {
      await revokeAgentToken(db, name);
      return {};
    },
  );
}
