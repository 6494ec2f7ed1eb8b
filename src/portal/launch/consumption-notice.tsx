import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Notice } from '../ui/notice.tsx';

/** Says that a policy will refuse the launch, before the user fills in its form. */
export function ConsumptionNotice({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const path = { space: useAccess().space };
  const query = { blueprint_name: blueprint.name, repository_name: blueprint.repository_name };
  const { data } = useQuery({
    queryKey: ['consumption', path, query],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/environments/consumption/run_policies', { params: { path, query } }),
      ),
    refetchInterval: false,
  });
  return (
    data?.canRunEnvironment === false && (
      <Notice tone="bad">
        <p className="message">{data.reason}</p>
      </Notice>
    )
  );
}
