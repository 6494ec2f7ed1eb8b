import { useQuery } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Schemas, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { Card } from '../../ui/card.tsx';
import { Empty } from '../../ui/empty.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { OperationList } from '../operations/operation-list.tsx';
import { takesOperations } from '../operations/operations.ts';
import { keyOf, useEnvironmentRef, useTabContext } from '../queries.ts';
import { ScheduleText } from '../schedule-text.tsx';
import { RunActionDialog } from './run-action-dialog.tsx';

export function ActionsTab(): ReactNode {
  const path = useEnvironmentRef();
  const list = useQuery({
    queryKey: [...keyOf(path), 'actions'],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/environments/{id}/actions', { params: { path } })),
  });
  return (
    <>
      <Card title="Actions">
        <Loaded query={list}>
          {({ actions }) =>
            actions.length === 0 ? (
              <Empty icon={Play} title="No deployed grain has an action">
                <p>
                  A blueprint declares backups, restarts and patches under a grain's <code>spec.actions</code>
                  .
                </p>
              </Empty>
            ) : (
              <ul className="divided">
                {actions.map((action) => (
                  <Row key={`${action.grain} ${action.name}`} action={action} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <Card title="Results">
        <OperationList kind={['action']} empty="No action has run" />
      </Card>
    </>
  );
}

function Row({ action }: { action: Schemas['Action'] }): ReactNode {
  const { environment } = useTabContext();
  const [isAsking, setIsAsking] = useState(false);
  const { name, grain, description, schedule } = action;
  return (
    <li className="row spread">
      <div>
        <p>
          <strong>{name}</strong> <span className="muted">on {grain}</span>
        </p>
        {description && <p className="muted small">{description}</p>}
        {schedule && <ScheduleText {...schedule} />}
      </div>
      {environment.permissions.operate && takesOperations(environment) && (
        <button
          className="button"
          aria-haspopup="dialog"
          aria-label={`Run ${name} on ${grain}`}
          onClick={() => setIsAsking(true)}
        >
          <Play /> Run
        </button>
      )}
      {isAsking && <RunActionDialog action={action} onClose={() => setIsAsking(false)} />}
    </li>
  );
}
