import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Operation } from '../../../client/index.ts';
import { Empty } from '../../ui/empty.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Pager } from '../../ui/pager.tsx';
import { Status } from '../../ui/status.tsx';
import { When } from '../../ui/time.tsx';
import { useListState } from '../../ui/use-list-state.ts';
import { useOperations, usePathTo, useTabContext } from '../queries.ts';
import { CancelButton } from './cancel-button.tsx';
import { nameOf } from './operations.ts';
import { Asker, CommitChange, InputChange } from './request-facts.tsx';
import { RollBackButton } from './roll-back-button.tsx';

const PAGE = 25;
const MOST_INPUTS = 3;

export function OperationList({ kind, empty }: { kind?: Operation['kind'][]; empty: string }): ReactNode {
  const [{ page }, changeList] = useListState({});
  return (
    <Loaded query={useOperations({ kind, skip: page * PAGE, take: PAGE + 1 })}>
      {(operations) => (
        <>
          {operations.length === 0 && (
            <Empty icon={History} title={page === 0 ? empty : 'This page is empty'} />
          )}
          <ol className="divided" aria-label="Operations">
            {operations.slice(0, PAGE).map((operation) => (
              <Row key={operation.id} operation={operation} />
            ))}
          </ol>
          <Pager
            page={page}
            hasMore={operations.length > PAGE}
            onChange={(next) => changeList({ page: next })}
          />
        </>
      )}
    </Loaded>
  );
}

function Row({ operation }: { operation: Operation }): ReactNode {
  const { environment } = useTabContext();
  const pathTo = usePathTo();
  const { id, kind, status, comment, inputs, commit, revision } = operation;
  const movesRevision = kind === 'launch' || kind === 'update' || kind === 'preview';
  return (
    <li className="operation">
      <div>
        <Link to={pathTo('history', id)}>
          <strong>{nameOf(operation)}</strong>
        </Link>
        {(movesRevision || kind === 'reconcile') && revision !== null && (
          <p className="detail">
            Revision {revision}
            {operation.is_current_revision && ', the current one'}
          </p>
        )}
      </div>
      <div>
        <Status plain state={operation.drift_detected && status === 'succeeded' ? 'drifted' : status} />
        <p className="detail">
          <When time={operation.requested_at} />
        </p>
      </div>
      <div className="small operation-about">
        <p className="muted">
          <Asker operation={operation} />
        </p>
        {comment && <p className="cut">{comment}</p>}
      </div>
      <div className="small operation-about">
        {movesRevision && commit.after && (
          <p>
            <CommitChange commit={commit} />
          </p>
        )}
        {inputs.slice(0, MOST_INPUTS).map((input) => (
          <p key={input.name} className="cut">
            <InputChange input={input} />
          </p>
        ))}
        {inputs.length > MOST_INPUTS && <p className="detail">and {inputs.length - MOST_INPUTS} more</p>}
      </div>
      <div className="row end operation-tools">
        <CancelButton environment={environment} operation={operation} />
        <RollBackButton operation={operation} />
      </div>
    </li>
  );
}
