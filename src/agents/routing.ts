import { allowing, allows } from '../access/allowance.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import type { Queries } from '../db/database.ts';
import { type Agent, Prisma, type Space } from '../db/generated/client.ts';
import { type Problem, Refusal } from '../problem.ts';

export const DEFAULT_AGENT = 'default';

type Routing =
  | {
      agent: string;
      warning?: Problem;
      /** The name is near a known one, so nothing new may be deployed to it. */ mistyped?: Problem;
    }
  | { agent?: undefined; error: Problem };

/** The space's fallback agent deployed a grain in place of the one that the grain names. */
export interface Fallback {
  agent: string;
  named: string;
}

/** Gives the agent that takes the runs meant for a name. A grain stays with the fallback that deployed it. */
export type Router = (name: string, earlier?: Fallback | null) => Routing;

export type KnownAgent = Pick<Agent, 'name' | 'allSpaces' | 'allowedSpaceIds'>;

type RoutedSpace = Pick<Space, 'id' | 'fallbackAgent'>;

/** A column that holds them all. */
export const KNOWN_AGENTS = Prisma.sql`(
  SELECT coalesce(json_agg(json_build_object(
    'name', name, 'allSpaces', all_spaces, 'allowedSpaceIds', coalesce(allowed_space_ids, '{}'))), '[]')
  FROM agents)`;

export async function loadRouter(queries: Queries, space: RoutedSpace): Promise<Router> {
  const [{ agents }] = await queries.$queryRaw<[{ agents: KnownAgent[] }]>`SELECT ${KNOWN_AGENTS} AS agents`;
  return createRouter(space, agents);
}

export function createRouter(space: RoutedSpace, agents: KnownAgent[]): Router {
  const usable = agents.filter((agent) => allows(agent, space.id)).map(({ name }) => name);
  const isRegistered = (name: string): boolean => agents.some((agent) => agent.name === name);
  const fallback = space.fallbackAgent;

  const routeTo = (agent: string, more?: { warning: Problem; mistyped?: Problem }): Routing => {
    if (usable.includes(agent) || !isRegistered(agent)) return { agent, ...more };
    const hint = 'Name another, or have an account admin allow it for this space.';
    return {
      error: { code: 'agent_not_allowed', message: `The space may not use the agent "${agent}".`, hint },
    };
  };

  return (name, earlier) => {
    if (earlier?.named === name && (earlier.agent === DEFAULT_AGENT || isRegistered(earlier.agent))) {
      const message = `The agent "${earlier.agent}" deployed it in place of "${name}", and so takes its runs.`;
      return routeTo(earlier.agent, { warning: { code: 'fallback_agent', message } });
    }
    // Runs may wait for the default agent before it has ever started.
    if (name === DEFAULT_AGENT || isRegistered(name)) return routeTo(name);
    const message = `No agent named "${name}" has ever connected`;
    const near = didYouMean(name, [...usable, DEFAULT_AGENT]);
    const hint = near ?? 'Name another agent, or give the space a fallback_agent.';
    const error = { code: 'agent_not_found', message: `${message}.`, hint };
    if (fallback === null) return { error };
    return routeTo(fallback, {
      warning: { code: 'fallback_agent', message: `${message}, so the agent "${fallback}" takes its runs.` },
      mistyped: near === undefined ? undefined : error,
    });
  };
}

export function isFallback({ code }: Problem): boolean {
  return code === 'fallback_agent';
}

/** Runs that are already queued for it stay so. */
export async function limitAgent(queries: Queries, name: string, spaces: 'all' | string[]): Promise<void> {
  const { count } = await queries.agent.updateMany({
    where: { name },
    data: await allowing(queries, spaces),
  });
  if (count === 0)
    throw new Refusal('not_found', {
      code: 'agent_not_found',
      message: `No agent named "${name}" has ever connected.`,
    });
}
