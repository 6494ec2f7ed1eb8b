import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { LaunchForm } from './launch-form.tsx';

export function LaunchPage(): ReactNode {
  const { space } = useAccess();
  const { repository = '', name = '' } = useParams();
  const item = useQuery({
    queryKey: ['blueprint', space, repository, name],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/catalog/{name}', {
          params: { path: { space, name }, query: { repository_name: repository } },
        }),
      ),
  });
  const details = item.data?.details;
  return (
    <>
      <PageHead title={`Launch ${details?.display_name ?? name}`} about={details?.description} />
      <Loaded query={item}>{(data) => <LaunchForm key={`${repository}/${name}`} item={data} />}</Loaded>
    </>
  );
}
