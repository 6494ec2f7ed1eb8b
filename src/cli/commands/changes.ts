import { z } from 'zod';
import { type Client, type Schemas, unwrap } from '../../client/index.ts';
import { withEnvironment, withSessions } from '../session/open.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { plainLine } from '../terminal/text.ts';
import { formatTime } from '../terminal/time.ts';
import { type Action, EXIT } from './options.ts';
import { mistake, readWholeNumber } from './values.ts';

type Change = Schemas['Change'];
type Filter = Partial<Record<'from' | 'to' | 'target' | 'actor' | 'environment_id', string>>;

const PAGE = 1000;
const SECONDS: Partial<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export const act: Action = async ([idOrName], options) => {
  const { since, until, target, actor } = options;
  const count = readWholeNumber('--count', options.count ?? '100');
  const filter = { from: readTime('--since', since), to: readTime('--until', until), target, actor };
  const found = await (idOrName === undefined
    ? withSessions(options, 'read', async (sessions) => {
        const lists = sessions.map(({ client, space }) => listChanges(client, space, filter, count + 1));
        return (await Promise.all(lists)).flat().sort((a, b) => b.time.localeCompare(a.time));
      })
    : withEnvironment(idOrName, options, 'read', ({ client, path }) =>
        listChanges(client, path.space, { ...filter, environment_id: path.id }, count + 1),
      ));
  const changes = found.slice(0, count);
  const rows = changes.map((change) =>
    [
      formatTime(change.time),
      change.environment_name,
      change.grain,
      change.target,
      change.actor,
      change.summary,
    ].map(plainLine),
  );
  if (options.json) printJson(changes);
  else if (rows.length > 0) printTable(['TIME', 'ENVIRONMENT', 'GRAIN', 'TARGET', 'ACTOR', 'CHANGE'], rows);
  else aside.say('No change was found.');
  if (found.length > count) aside.say('There are older ones. --count shows more.');
  return EXIT.ok;
};

async function listChanges(client: Client, space: string, filter: Filter, count: number): Promise<Change[]> {
  const all: Change[] = [];
  for (;;) {
    // Changes that come in meanwhile must not shift the later pages.
    const to = all[0] ? new Date(Date.parse(all[0].time) + 1).toISOString() : filter.to;
    const query = { ...filter, to, skip: all.length, take: Math.min(PAGE, count - all.length) };
    const { changes } = await unwrap(
      client.GET('/api/spaces/{space}/changes', { params: { path: { space }, query } }),
    );
    all.push(...changes);
    if (changes.length < PAGE || all.length === count) return all;
  }
}

/** A time with no zone is UTC, as are those that are printed. */
function readTime(flag: string, text?: string): string | undefined {
  if (text === undefined) return undefined;
  const seconds = /^\d{1,4}[a-z]$/.test(text) && SECONDS[text.slice(-1)];
  if (seconds) return new Date(Date.now() - parseInt(text) * seconds * 1000).toISOString();
  if (z.iso.date().safeParse(text).success) return `${text}T00:00:00Z`;
  if (z.iso.datetime({ offset: true, local: true }).safeParse(text).success) return text;
  throw mistake(
    `${flag} takes a time, and not "${text}".`,
    'Write how long ago, such as 30m, 24h, 7d or 2w, or a time such as 2030-01-31 or 2030-01-31T18:00:00Z.',
  );
}
