import { ApiError, type EnvironmentListItem, unwrap } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import type { Options } from '../commands/options.ts';
import { openInstallations, type Purpose } from '../local/installations.ts';
import { openRemote } from './remote.ts';
import type { Session, Target } from './session.ts';

const ID = /^[a-z\d]{12}$/;
const PAGE = 500;

/** The server, or with --local each installation of `grainyard run`. */
export async function withSessions<T>(
  options: Options,
  purpose: Purpose,
  work: (sessions: Session[]) => Promise<T>,
): Promise<T> {
  const sessions = options.local ? await openInstallations(options, purpose) : [await openRemote(options)];
  try {
    return await work(sessions);
  } finally {
    await Promise.all(sessions.map((session) => session.close()));
  }
}

export function withEnvironment<T>(
  idOrName: string,
  options: Options,
  purpose: Purpose,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  return withSessions(options, purpose, async (sessions) => {
    const found = await Promise.all(
      sessions.map(async (session) =>
        (await search(session, idOrName)).map((item) => ({ ...item, session })),
      ),
    );
    const { id, session } = pick(found.flat(), idOrName, options);
    await Promise.all(
      sessions.filter((other) => other.client !== session.client).map((other) => other.close()),
    );
    return work({ client: session.client, path: { space: session.space, id }, directory: session.directory });
  });
}

export async function listEnvironments(
  { client, space }: Session,
  filter: { active_only?: boolean; environment_name?: string },
): Promise<EnvironmentListItem[]> {
  const all = new Map<string, EnvironmentListItem>();
  for (let skip = 0; ; skip += PAGE) {
    const params = { path: { space }, query: { ...filter, skip, count: PAGE } };
    const page = await unwrap(client.GET('/api/spaces/{space}/environments', { params }));
    for (const item of page) all.set(item.id, item);
    if (page.length < PAGE) return [...all.values()];
  }
}

export function newestFirst(a: EnvironmentListItem, b: EnvironmentListItem): number {
  return b.details.state.execution.start_time.localeCompare(a.details.state.execution.start_time);
}

async function search(session: Session, text: string): Promise<EnvironmentListItem[]> {
  try {
    const params = { path: { space: session.space, id: text } };
    if (ID.test(text))
      return [await unwrap(session.client.GET('/api/spaces/{space}/environments/{id}', { params }))];
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  }
  const hasName = ({ details }: EnvironmentListItem): boolean => details.definition.metadata.name === text;
  const named = (await listEnvironments(session, { environment_name: text })).filter(hasName);
  return named.length > 0 ? named : (await searchRuns(session, text)).filter(hasName);
}

async function searchRuns({ client, space }: Session, search: string): Promise<EnvironmentListItem[]> {
  const params = { path: { space }, query: { search, take: PAGE } };
  return unwrap(client.GET('/api/spaces/{space}/workflow_runs', { params })).catch((error: unknown) => {
    // The text is too long for a search, or the server is of a release without workflows.
    if (error instanceof ApiError && [400, 404].includes(error.status)) return [];
    throw error;
  });
}

/** A name means the one live environment that has it, or else the newest. */
function pick<Item extends EnvironmentListItem>(found: Item[], text: string, { local }: Options): Item {
  const live = found.filter(({ details }) => details.state.current_state === 'active');
  const byId = found.find(({ id }) => id === text);
  if (!byId && live.length > 1) {
    throw new Refusal('conflict', {
      code: 'ambiguous_environment',
      message: `${String(live.length)} environments are named "${text}".`,
      hint: `Give one's id: ${live.map(({ id }) => id).join(', ')}.`,
    });
  }
  const chosen = byId ?? live[0] ?? found.toSorted(newestFirst)[0];
  if (chosen) return chosen;
  throw new Refusal('not_found', {
    code: 'environment_not_found',
    message: `No environment has the id or name "${text}".`,
    hint: local
      ? '"grainyard list --local --all" shows them.'
      : '"grainyard list --all" shows them. For what "grainyard run" launched, add --local.',
  });
}
