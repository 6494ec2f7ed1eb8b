import type { Caller } from '../access/people/caller.ts';
import type { Queries } from '../db/database.ts';
import { type Problem, Refusal } from '../problem.ts';
import { listProcesses } from './processes.ts';

// A run that is not isolated can read its agent's token, or the secret key. So a process that cannot isolate runs, and was not told to do
// without, deploys only for account admins. It tears down for anyone.

/** Refuses a launch, update or reconcile that one of these agents would not carry out for the caller. */
export async function requireAgentsServe(
  queries: Queries,
  { isAdmin }: Pick<Caller, 'isAdmin'>,
  agents: string[],
): Promise<void> {
  if (isAdmin) return;
  const suspects = await queries.agent.findMany({ where: { name: { in: agents }, lastIsolation: 'none' } });
  for (const { name } of suspects) {
    if (!(await hasProcessForAnyone(queries, name))) throw new Refusal('forbidden', adminsOnly(name));
  }
}

/** The agents that an environment's runs have gone to. */
export async function agentsOf(queries: Queries, environmentId: string): Promise<string[]> {
  const groups = await queries.run.groupBy({ by: ['agent'], where: { environmentId } });
  return groups.map(({ agent }) => agent);
}

export async function hasProcessForAnyone(queries: Queries, agent: string): Promise<boolean> {
  return (await listProcesses(queries)).some((each) => each.agent === agent && each.isolation !== 'none');
}

export function adminsOnly(agent: string): Problem {
  return {
    code: 'agent_not_isolated',
    message: `The agent "${agent}" has no isolation for runs, so it deploys only for account admins.`,
    hint: 'Run it on Linux with namespaces or Landlock: "grainyard doctor" says what is missing. If all who launch there may know its token or the secret key, set its GRAINYARD_ISOLATION to "off".',
  };
}
