import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Grain } from '../../../client/index.ts';
import { Problems } from '../../ui/notice.tsx';
import { Status } from '../../ui/status.tsx';
import { When } from '../../ui/time.tsx';
import { driftOf } from '../grains.ts';
import { ChangesByTarget } from '../operations/changes-by-target.tsx';
import { useOperation, usePathTo } from '../queries.ts';

/** As many as the server gives with a grain. */
const MOST_FINDINGS = 100;

export function GrainDrift({ grain, heading }: { grain: Grain; heading?: ReactNode }): ReactNode {
  const pathTo = usePathTo();
  const { status, checked_at, operation_id, error, findings = [] } = driftOf(grain);
  // Only the check itself says what it could not look at.
  const note = useOperation(operation_id).data?.grains.find(({ path }) => path === grain.path)?.note;
  return (
    <div className="stack tight">
      <div className="row">
        {heading}
        <DriftStatus status={status} />
        {checked_at && operation_id && (
          <Link className="link muted small" to={pathTo('history', operation_id)}>
            Checked <When time={checked_at} />
          </Link>
        )}
      </div>
      {grain.kind === 'shell' && (
        <p className="muted">A shell grain has no dry run, so it cannot be checked.</p>
      )}
      {!error && note && <p className="muted">{note}</p>}
      <Problems tone="bad" problems={error ? [error] : []} />
      {error && findings.length > 0 && <p className="muted">This check and earlier ones found:</p>}
      <ChangesByTarget changes={findings} />
      {findings.length >= MOST_FINDINGS && (
        <p className="muted">These are the first {MOST_FINDINGS} findings. Open the check for more.</p>
      )}
    </div>
  );
}

export function DriftStatus({ status }: Pick<ReturnType<typeof driftOf>, 'status'>): ReactNode {
  return <Status state={status === 'failed' ? 'check_failed' : (status ?? 'not_checked')} />;
}
