import { setTimeout as delay } from 'node:timers/promises';
import { ApiError, type Schemas, unwrap } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import type { Session } from '../session/session.ts';

const POLL_MS = 50;

export interface Store {
  url: string;
  /** Known for a snapshot, which then needs no sync unless it has changed. */
  commit?: string;
}

/** Leaves the space with these repositories and no others, all synced. */
export async function setStores(
  { client, space }: Pick<Session, 'client' | 'space'>,
  wanted: Map<string, Store>,
): Promise<void> {
  const path = { space };
  const existing = await listStores({ client, space });
  for (const { name, repository_url: url } of existing) {
    if (wanted.get(name)?.url === url) continue;
    await client.DELETE('/api/spaces/{space}/repositories', {
      params: { path, query: { repository_name: name } },
    });
  }
  for (const [name, { url, commit }] of wanted) {
    const kept = existing.find((store) => store.name === name && store.repository_url === url);
    if (!kept) {
      const body = { repository_name: name, repository_url: url };
      await client.POST('/api/spaces/{space}/repositories', { params: { path }, body });
    } else if (kept.commit !== commit || kept.status !== 'Connected') {
      await client.POST('/api/spaces/{space}/repositories/{name}/update', {
        params: { path: { space, name } },
      });
    }
  }
  await awaitSyncs({ client, space });
}

export function listStores({
  client,
  space,
}: Pick<Session, 'client' | 'space'>): Promise<Schemas['Repository'][]> {
  return unwrap(client.GET('/api/spaces/{space}/repositories', { params: { path: { space } } }));
}

/** The missing stores that made the server refuse a launch. Only the server knows those that templates and nested files name. */
export function findMissingStores(error: unknown): string[] {
  if (!(error instanceof ApiError)) return [];
  return error.problems
    .filter(({ code }) => code === 'repository_not_found')
    .flatMap(({ message }) => /no repository "(.+)"/.exec(message)?.[1] ?? []);
}

/** A launch would wait too, but only for a while, and would not name the store that failed. */
async function awaitSyncs(session: Pick<Session, 'client' | 'space'>): Promise<void> {
  for (;;) {
    const stores = await listStores(session);
    const problems = stores.flatMap(({ name, status, errors }) =>
      status === 'Error'
        ? errors.map((error) => ({ ...error, message: `Store "${name}": ${error.message}` }))
        : [],
    );
    if (problems.length > 0) throw new Refusal('invalid', problems);
    if (stores.every(({ status }) => status === 'Connected')) return;
    await delay(POLL_MS);
  }
}
