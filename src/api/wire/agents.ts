import { z } from 'zod';
import type { AgentView } from '../../agents/processes.ts';
import { IsolationMode } from '../../db/generated/enums.ts';
import { describeAbsence } from '../../environments/views/waits.ts';
import { allowanceFields, shownAllowance, time } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

const tool = z.object({
  name: z.string(),
  path: z.string(),
  version: z.string().nullable().describe('Null until the program has answered.'),
});

const capacity = { slots: z.number().int(), busy_slots: z.number().int() };

const agentProcess = z
  .object({
    id: z.string(),
    host: z.string(),
    pid: z.number().int(),
    version: z.string().describe("Grainyard's."),
    ...capacity,
    isolated: z.boolean().describe('Whether namespaces, Landlock or pods isolate its runs.'),
    isolation: z
      .enum(IsolationMode)
      .describe(
        'With none, the machine offers no isolation, and the process deploys only for account admins.',
      ),
    draining: z.boolean().describe('It finishes its runs and takes no more.'),
    tools: z.array(tool),
    started_at: time,
    last_keep_alive: time,
  })
  .meta({ id: 'AgentProcess' });

export const agentSchema = z
  .object({
    name: z.string(),
    type: z.literal('grainyard'),
    status: z.enum(['active', 'draining', 'disconnected']),
    last_keep_alive: time,
    errors: z.array(problemSchema),
    ...capacity,
    processes: z.array(agentProcess).describe('Those that are connected.'),
  })
  .meta({ id: 'Agent' });

export const accountAgentSchema = agentSchema
  .extend({ ...shownAllowance, has_token: z.boolean().describe('It may connect over HTTPS.') })
  .meta({ id: 'AccountAgent' });

export const agentChanges = allowanceFields.meta({
  id: 'AgentChanges',
  examples: [{ allowed_space_names: ['default'] }],
});

export function presentAgent({ name, lastSeenAt, processes }: AgentView): z.infer<typeof agentSchema> {
  const isActive = processes.some(({ draining }) => !draining);
  const isConnected = processes.length > 0;
  return {
    name,
    type: 'grainyard',
    status: isActive ? 'active' : isConnected ? 'draining' : 'disconnected',
    last_keep_alive: lastSeenAt.toISOString(),
    errors: isActive ? [] : [presentProblem(describeAbsence(name, isConnected))],
    slots: processes.reduce((sum, { slots }) => sum + slots, 0),
    busy_slots: processes.reduce((sum, { busy }) => sum + busy, 0),
    processes: processes.map(({ id, host, pid, version, slots, isolation, draining, tools, ...rest }) => ({
      ...{ id, host, pid, version, slots, isolation, draining, tools },
      isolated: isolation !== 'none' && isolation !== 'off',
      busy_slots: rest.busy,
      started_at: rest.startedAt.toISOString(),
      last_keep_alive: rest.seenAt.toISOString(),
    })),
  };
}

export function presentAccountAgent(agent: AgentView): z.infer<typeof accountAgentSchema> {
  return {
    ...presentAgent(agent),
    allowed_space_names: agent.allowedSpaces,
    all_spaces_allowed: agent.allSpaces,
    has_token: agent.hasToken,
  };
}
