import { FileCode } from 'lucide-react';
import type { ReactNode } from 'react';
import { PagedList, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { FileCard } from './file-card.tsx';

export function FilesPage(): ReactNode {
  const { space } = useAccess();
  const list = usePagedList(
    ['environment files', space],
    (query) =>
      api().GET('/api/spaces/{space}/eac', { params: { path: { space }, query: { ...query, all: true } } }),
    3000,
  );
  return (
    <>
      <PageHead
        title="Environment files"
        about="Each registered file keeps one environment matching what is in git."
      />
      <PagedList
        list={list}
        noun="environment files"
        empty={
          <Empty icon={FileCode} title="No repository has an environment file">
            <p>
              Commit a blueprint with an <code>environment</code> map as <code>environments/NAME.yaml</code>,
              and sync its repository.
            </p>
          </Empty>
        }
      >
        {(files) => files.map((file) => <FileCard key={file.url} file={file} />)}
      </PagedList>
    </>
  );
}
