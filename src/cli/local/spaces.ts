import { type Client, unwrap } from '../../client/index.ts';

/**
 * A live environment keeps its space to itself, since its retries and its teardown read the space's parameters and
 * credentials. One whose environment has ended is used again, with what it has fetched.
 */
export async function chooseFreeSpace(client: Client): Promise<string> {
  const spaces = await listSpaces(client);
  for (const space of spaces) {
    const params = { path: { space }, query: { active_only: true, count: 1 } };
    if ((await unwrap(client.GET('/api/spaces/{space}/environments', { params }))).length === 0) return space;
  }
  const name = `run-${String(spaces.length + 1)}`;
  await client.POST('/api/spaces', { body: { name, fallback_agent: 'default' } });
  return name;
}

export async function listSpaces(client: Client): Promise<string[]> {
  return (await unwrap(client.GET('/api/spaces'))).map(({ name }) => name);
}
