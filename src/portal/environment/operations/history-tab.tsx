import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { Operation } from '../../../client/index.ts';
import { pathTo } from '../../shell/paths.ts';
import { Card } from '../../ui/card.tsx';
import { Segments } from '../../ui/segments.tsx';
import { useEnvironmentRef } from '../queries.ts';
import { OperationList } from './operation-list.tsx';
import { DEPLOYING_KINDS } from './operations.ts';

const VIEWS = new Map<string, Operation['kind'][] | undefined>([
  ['all', undefined],
  ['deploys', [...DEPLOYING_KINDS, 'end']],
]);

export function HistoryTab(): ReactNode {
  const { space, id } = useEnvironmentRef();
  const [search, setSearch] = useSearchParams();
  const view = search.get('show') ?? 'all';
  const tools = (
    <>
      <Link className="button borderless" to={`${pathTo(space, 'changes')}?environment_id=${id}`}>
        Changes by host
      </Link>
      <Segments
        label="Show"
        options={[...VIEWS.keys()]}
        value={view}
        onChange={(show) => setSearch({ show })}
      />
    </>
  );
  return (
    <Card title="History" tools={tools}>
      <OperationList kind={VIEWS.get(view)} empty="There are no operations" />
    </Card>
  );
}
