import { useQuery } from '@tanstack/react-query';
import { FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { ConnectRepository } from './connect-repository.tsx';
import { RepositoryCard } from './repository-card.tsx';

export function RepositoriesPage(): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const repositories = useQuery({
    queryKey: ['repositories', space],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/repositories', { params: { path: { space } } })),
    refetchInterval: 10_000,
  });
  return (
    <>
      <PageHead title="Repositories" about="Where this space's blueprints, playbooks and modules come from.">
        {isSpaceAdmin && <ConnectRepository />}
      </PageHead>
      <Loaded query={repositories}>
        {(list) =>
          list.length === 0 ? (
            <div className="card">
              <Empty icon={FolderGit2} title="No repository is connected">
                <p>Once an admin connects one, its blueprints and playbooks can be launched.</p>
              </Empty>
            </div>
          ) : (
            list.map((repository) => <RepositoryCard key={repository.name} repository={repository} />)
          )
        }
      </Loaded>
    </>
  );
}
