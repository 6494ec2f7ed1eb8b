import { useQuery } from '@tanstack/react-query';
import { unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';

export type Progress = Record<'login' | 'repository' | 'key' | 'launch' | 'publish' | 'colleague', boolean>;

/** The repository that a new server starts with. */
const EXAMPLES = 'examples';

export function useProgress(): Progress | undefined {
  const { space, caller } = useAccess();
  return useQuery({ queryKey: ['progress', space], queryFn: () => readProgress(space, caller.email) }).data;
}

async function readProgress(space: string, ownEmail: string): Promise<Progress> {
  const path = { space };
  const [users, repositories, credentials, environments, published, members] = await Promise.all([
    unwrap(api().GET('/api/accounts/users')),
    unwrap(api().GET('/api/spaces/{space}/repositories', { params: { path } })),
    unwrap(
      api().GET('/api/spaces/{space}/settings/credentialstore', {
        params: { path, query: { inherited: true } },
      }),
    ),
    unwrap(
      api().GET('/api/spaces/{space}/environments/v2', {
        params: { path, query: { 'paging_info.take': 1 } },
      }),
    ),
    unwrap(api().GET('/api/spaces/{space}/catalog', { params: { path, query: { wait: 0, take: 1 } } })),
    unwrap(api().GET('/api/spaces/{space}/users', { params: { path, query: { take: 25 } } })),
  ]);
  return {
    login: users.some(
      ({ email, account_role, has_password }) =>
        has_password && (account_role === 'Admin' || email === ownEmail),
    ),
    repository: repositories.some(({ name, commit }) => name !== EXAMPLES && commit !== null),
    key: credentials.some(({ cloud_type }) => cloud_type === 'ssh'),
    launch: environments.environment_list.length > 0,
    publish: published.length > 0,
    colleague: members.some(({ email }) => email !== ownEmail),
  };
}
