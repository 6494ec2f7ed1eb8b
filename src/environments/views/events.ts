import type { Queries } from '../../db/database.ts';
import type { GrainStatus } from '../../db/generated/enums.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import type { NewEvent } from '../model/events.ts';
import { entryOf, shownPath } from '../model/graph.ts';

const EVENTS_A_READ = 200;
const QUIET_MS = 15_000;

export type EventView = NewEvent & { id: bigint; at: Date };

/** A nested blueprint is shown as one grain. Its entry tells how it begins to deploy and is gone, its exit the rest. */
const SHOWN_OF_ENTRY: GrainStatus[] = [
  'pending',
  'deploying',
  'failed',
  'cancelled',
  'destroyed',
  'destroy_failed',
  'dropped',
];
const SHOWN_OF_EXIT: GrainStatus[] = ['deployed', 'failed', 'destroying', 'destroy_failed'];

/** The events after an id, oldest first. */
export async function listEvents(
  { db }: DatabaseContext,
  environmentId: string,
  after: bigint,
  count: number,
): Promise<EventView[]> {
  if ((await db.prisma.environment.count({ where: { id: environmentId } })) === 0) {
    throw new Refusal('not_found', {
      code: 'environment_not_found',
      message: `There is no environment "${environmentId}".`,
      hint: 'Use the id that the launch returned, not the name.',
    });
  }
  const next = await openEvents(db.prisma, environmentId, after);
  const events: EventView[] = [];
  for (let page; events.length < count && (page = await next());) events.push(...page);
  return events.slice(0, count);
}

/**
 * The same as they happen, until the signal aborts. An empty page says that all is quiet, and `end` that the
 * environment has ended and its last run has closed.
 */
export async function* followEvents(
  { db: { prisma, notifications } }: DatabaseContext,
  environmentId: string,
  after: bigint,
  signal: AbortSignal,
): AsyncGenerator<EventView[] | 'end'> {
  const next = await openEvents(prisma, environmentId, after);
  let news: EventView[] | 'end' | undefined;
  let quietAt = Date.now() + QUIET_MS;
  const hasNews = async (): Promise<boolean> => {
    // Asked first, so that no event can come between the last read and the end.
    const over = await isOver(prisma, environmentId);
    news = (await next()) ?? (over ? 'end' : undefined);
    return news !== undefined || Date.now() >= quietAt;
  };

  while (
    news !== 'end' &&
    !signal.aborted &&
    (await notifications.until(`events:${environmentId}`, hasNews, signal))
  ) {
    yield news ?? [];
    quietAt = Date.now() + QUIET_MS;
  }
}

/** Each call gives the next page, or undefined when there is none yet. */
async function openEvents(
  queries: Queries,
  environmentId: string,
  after: bigint,
): Promise<() => Promise<EventView[] | undefined>> {
  const nested = await queries.grain.findMany({
    where: { environmentId, path: { endsWith: '/' } },
    select: { path: true },
  });
  const entries = new Set(nested.map(({ path }) => path));
  let cursor = after;
  return async () => {
    const rows = await queries.event.findMany({
      where: { environmentId, id: { gt: cursor } },
      orderBy: { id: 'asc' },
      take: EVENTS_A_READ,
    });
    const last = rows.at(-1);
    if (!last) return undefined;
    cursor = last.id;
    return rows
      .map(({ id, at, data }) => ({ ...(JSON.parse(data) as NewEvent), id, at }))
      .filter((event) => isShown(event, entries))
      .map((event) => ('path' in event && event.path ? { ...event, path: shownPath(event.path) } : event));
  };
}

function isShown(event: NewEvent, entries: ReadonlySet<string>): boolean {
  if (event.type !== 'grain') return true;
  if (event.skipped && event.status !== 'deployed') return false;
  if (entries.has(event.path)) return SHOWN_OF_ENTRY.includes(event.status);
  return !entries.has(entryOf(event.path)) || SHOWN_OF_EXIT.includes(event.status);
}

async function isOver(queries: Queries, id: string): Promise<boolean> {
  const going = await queries.environment.count({
    where: { id, OR: [{ endedAt: null }, { runs: { some: { status: 'running' } } }] },
  });
  return going === 0;
}
