import { CircleStop, Clock, Crosshair, FileCode, Hourglass, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { Commit } from '../../ui/commit.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { PageHead } from '../../ui/page-head.tsx';
import { Status } from '../../ui/status.tsx';
import { describeSpan, When } from '../../ui/time.tsx';
import { BoundTo, describeCause } from '../../workflows/run-facts.tsx';
import { useEnvironmentRef } from '../queries.ts';

/** The head of a workflow's run, which can be cancelled but not changed. */
export function RunHead({ environment }: { environment: Environment }): ReactNode {
  const params = { path: useEnvironmentRef() };
  const { definition, state, computed_status } = environment.details;
  const { name, blueprint_name, blueprint_commit } = definition.metadata;
  const { start_time, end_time } = state.execution;
  const { timeout_minutes: minutes = 0 } = environment.workflow_run ?? {};
  return (
    <PageHead
      title={name}
      badge={
        <span role="status" aria-label="Status">
          <Status state={computed_status} />
        </span>
      }
      about={
        <ul className="facts">
          <li>
            <FileCode /> Workflow {blueprint_name} <Commit id={blueprint_commit} />
          </li>
          <li>
            <Crosshair /> <BoundTo target={environment.entity_metadata} />
          </li>
          <li>
            <Zap /> {describeCause(environment)}
          </li>
          <li>
            <Clock />{' '}
            <span>
              Started <When time={start_time} />
            </span>
          </li>
          <li>
            <Hourglass />{' '}
            {end_time ? (
              <span>
                Finished <When time={end_time} />
              </span>
            ) : (
              `Time limit: ${describeSpan(minutes * 60_000)}`
            )}
          </li>
        </ul>
      }
    >
      {!end_time && environment.permissions.operate && (
        <DialogButton
          label="Cancel"
          verb="Cancel workflow"
          icon={CircleStop}
          destroys
          title={`Cancel ${name}?`}
          action={() => api().DELETE('/api/spaces/{space}/environments/{id}', { params })}
        >
          <p>
            Its grains are stopped, and the run fails. Anything that they have already changed stays changed.
          </p>
        </DialogButton>
      )}
    </PageHead>
  );
}
