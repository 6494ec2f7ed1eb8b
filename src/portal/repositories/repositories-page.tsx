import { FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { PagedList, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { ConnectRepository } from './repository-forms.tsx';
import { RepositoryCard } from './repository-card.tsx';

export function RepositoriesPage(): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const list = usePagedList(
    ['repositories', space],
    (query) => api().GET('/api/spaces/{space}/repositories', { params: { path: { space }, query } }),
    3000,
  );
  return (
    <>
      <PageHead title="Repositories" about="Where this space's blueprints, playbooks and modules come from.">
        {isSpaceAdmin && <ConnectRepository />}
      </PageHead>
      <PagedList
        list={list}
        noun="repositories"
        empty={
          <Empty icon={FolderGit2} title="No repository is connected">
            <p>Once an admin connects one, its blueprints and playbooks can be launched.</p>
          </Empty>
        }
      >
        {(items) =>
          items.map((repository) => <RepositoryCard key={repository.name} repository={repository} />)
        }
      </PagedList>
    </>
  );
}
