import { type Allowance, allowanceReader } from '../access/allowance.ts';
import { type Database, type Queries, queryAlone } from '../db/database.ts';
import { type AgentProcess, Prisma } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { type Registration } from '../protocol/messages.ts';

export type LiveProcess = Omit<AgentProcess, 'tools' | 'expiresAt'> & Pick<Registration, 'tools'>;

export interface AgentView extends Allowance {
  allowedSpaces: string[];
  name: string;
  lastSeenAt: Date;
  hasToken: boolean;
  processes: LiveProcess[];
}

export async function registerProcess(db: Database, agent: string, process: Registration): Promise<void> {
  const { id, host, pid, version, slots, busy, isolation, draining, tools, missingKinds, seconds } = process;
  const statement = Prisma.sql`
    WITH named AS (
      INSERT INTO agents (name, last_isolation) VALUES (${agent}, ${isolation}::isolation_mode)
      ON CONFLICT (name) DO UPDATE SET last_seen_at = now(), last_isolation = excluded.last_isolation)
    INSERT INTO agent_processes
      (id, agent, host, pid, version, slots, busy, isolation, draining, tools, missing_kinds, expires_at)
    VALUES (${id}, ${agent}, ${host}, ${pid}, ${version}, ${slots}, ${busy}, ${isolation}::isolation_mode, ${draining},
      ${JSON.stringify(tools)}, ${missingKinds}::text[], now() + make_interval(secs => ${seconds}))
    ON CONFLICT (id) DO UPDATE SET
      busy = excluded.busy, draining = excluded.draining, tools = excluded.tools, missing_kinds = excluded.missing_kinds,
      seen_at = now(), expires_at = excluded.expires_at
    WHERE agent_processes.agent = excluded.agent`;
  await queryAlone(db, statement);
}

export async function listProcesses(queries: Queries): Promise<LiveProcess[]> {
  const rows = await queries.$queryRaw<(Omit<LiveProcess, 'tools'> & { tools: string })[]>`
    SELECT id, agent, host, pid, version, slots, busy, isolation::text, draining, tools,
      missing_kinds AS "missingKinds", started_at AS "startedAt", seen_at AS "seenAt"
    FROM agent_processes WHERE expires_at > now() ORDER BY started_at, id`;
  return rows.map((row) => ({ ...row, tools: JSON.parse(row.tools) as Registration['tools'] }));
}

export async function listAgents(queries: Queries): Promise<AgentView[]> {
  const agents = await queries.agent.findMany({ orderBy: { name: 'asc' } });
  const processes = await listProcesses(queries);
  const allowedSpacesOf = await allowanceReader(queries);
  return agents.map(({ tokenHash, ...agent }) => ({
    ...agent,
    hasToken: tokenHash !== null,
    allowedSpaces: allowedSpacesOf(agent),
    processes: processes.filter((each) => each.agent === agent.name),
  }));
}

export async function removeDeadProcesses(queries: Queries): Promise<void> {
  await queries.$executeRaw`DELETE FROM agent_processes WHERE expires_at <= now()`;
}

/** Afterwards the name counts as one that has never connected. */
export async function forgetAgent(queries: Queries, name: string): Promise<void> {
  await removeDeadProcesses(queries);
  // One whose token was replaced no longer reports, but finishes its runs.
  const isAtWork = (await queries.run.count({ where: { agent: name, status: 'running' } })) > 0;
  if (!isAtWork && (await queries.agent.deleteMany({ where: { name, processes: { none: {} } } })).count > 0)
    return;
  if ((await queries.agent.count({ where: { name } })) === 0) throw agentNotFound(name);
  throw new Refusal('conflict', {
    code: 'agent_connected',
    message: `The agent "${name}" is connected.`,
    hint: 'Stop its processes first. One that was killed counts as connected until its lease time has passed.',
  });
}

export function agentNotFound(name: string): Refusal {
  return new Refusal('not_found', {
    code: 'agent_not_found',
    message: `There is no agent "${name}".`,
    hint: '/api/settings/agents lists them.',
  });
}
