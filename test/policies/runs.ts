import type { TestServer } from '../support/server.ts';

type Space = Awaited<ReturnType<TestServer['createSpace']>>;

/** Commits a policy and binds it to the space under the space's name, in place of an earlier one. */
export async function bindPolicy(server: TestServer, space: Space, source: string, data = {}, fields = {}) {
  const { name } = space;
  await space.repository.commit({ 'policy.rego': source });
  await server.request('DELETE', `/api/policies/${name}`);
  await server.call('POST', '/api/policies', {
    ...{ name, space_name: name, repository_name: 'assets', path: 'policy.rego' },
    ...{ data, spaces: [name], ...fields },
  });
}
