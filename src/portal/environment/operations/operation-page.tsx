import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { OperationDetail } from '../../../client/index.ts';
import { Card } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Problems } from '../../ui/notice.tsx';
import { Status } from '../../ui/status.tsx';
import { describeSpan, Moment } from '../../ui/time.tsx';
import { Decisions } from '../decisions.tsx';
import { ActionOutputs } from '../outputs.tsx';
import { useApprovalsOf, useOperation, useRuns, useTabContext } from '../queries.ts';
import { CancelButton } from './cancel-button.tsx';
import { GrainChanges } from './grain-changes.tsx';
import { OperationRuns } from './operation-runs.tsx';
import { isPreview, nameOf } from './operations.ts';
import { RequestFacts } from './request-facts.tsx';
import { RollBackButton } from './roll-back-button.tsx';

export function OperationPage(): ReactNode {
  const { operation } = useParams();
  return (
    <Loaded query={useOperation(operation)}>{(data) => <Content key={data.id} operation={data} />}</Loaded>
  );
}

function Content({ operation }: { operation: OperationDetail }): ReactNode {
  const { environment } = useTabContext();
  const approvals = useApprovalsOf(operation.id).data;
  const runs = useRuns({ operation_id: operation.id });
  const { kind, status, revision, requested_at, started_at, finished_at } = operation;
  const isDry = approvals !== undefined && isPreview(operation, approvals);
  const tools = (
    <>
      <CancelButton environment={environment} operation={operation} />
      <RollBackButton operation={operation} />
    </>
  );
  return (
    <>
      <Card title={nameOf(operation)} badge={<Status state={status} />} tools={tools}>
        <ul className="facts muted small run-bar">
          <li>
            <Moment time={requested_at} />
          </li>
          {started_at && finished_at && (
            <li>Took {describeSpan(Date.parse(finished_at) - Date.parse(started_at))}</li>
          )}
          {revision !== null && (
            <li>
              Revision {revision}
              {operation.is_current_revision && ', the current one'}
            </li>
          )}
        </ul>
        <div className="card-body stack tight">
          <RequestFacts operation={operation} />
          <Problems tone="bad" problems={operation.errors} />
        </div>
      </Card>
      <Decisions approvals={approvals} />
      {kind === 'action' && <ActionOutputs environment={environment} operation={operation} />}
      <Card
        title={isDry ? 'Preview' : kind === 'drift_check' ? 'Findings' : 'Changes'}
        badge={isDry && <span className="muted small">None of this has been applied.</span>}
      >
        <GrainChanges environment={environment} operation={operation} isPreview={isDry} />
      </Card>
      <Loaded query={runs}>{(data) => <OperationRuns operation={operation} runs={data} />}</Loaded>
    </>
  );
}
