import { didYouMean } from '../../blueprint/suggest.ts';
import type { Queries } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';

export const DEFAULT_AGENT = 'default';

export type Routing = { agent: string; warning?: Problem } | { agent?: undefined; error: Problem };

/** Gives the agent that takes the runs meant for a name. */
export type Router = (name: string) => Routing;

export async function loadRouter(queries: Queries, space: Pick<Space, 'fallbackAgent'>): Promise<Router> {
  const registered = (await queries.agent.findMany({ select: { name: true } })).map(({ name }) => name);
  const fallback = space.fallbackAgent;

  return (name) => {
    // Runs may wait for the default agent before it has ever started.
    if (name === DEFAULT_AGENT || registered.includes(name)) return { agent: name };
    const message = `No agent named "${name}" has ever connected`;
    if (fallback !== null) {
      return {
        agent: fallback,
        warning: {
          code: 'fallback_agent',
          message: `${message}, so the agent "${fallback}" takes its runs.`,
        },
      };
    }
    const hint = didYouMean(name, registered) ?? 'Name another agent, or give the space a fallback_agent.';
    return { error: { code: 'agent_not_found', message: `${message}.`, hint } };
  };
}
