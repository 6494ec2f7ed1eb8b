import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Environment } from '../../../client/index.ts';
import { Notice } from '../../ui/notice.tsx';
import { driftOf, leavesOf, listDrifted } from '../grains.ts';
import { usePathTo } from '../queries.ts';

export function DriftNotice({ environment }: { environment: Environment }): ReactNode {
  const pathTo = usePathTo();
  const { grains } = environment.details.state;
  const drifted = listDrifted(grains);
  const failed = leavesOf(grains).filter((grain) => driftOf(grain).status === 'failed');
  if (drifted.length + failed.length === 0) return null;
  return (
    <Notice
      tone="warn"
      actions={
        <Link className="button" to={pathTo('drift')}>
          See the findings
        </Link>
      }
    >
      {drifted.length > 0 && (
        <p>
          <strong>Drift found</strong> in {drifted.join(', ')}.
        </p>
      )}
      {failed.length > 0 && (
        <p>
          <strong>The drift check failed</strong> for {failed.map(({ path }) => path).join(', ')}.
        </p>
      )}
    </Notice>
  );
}
