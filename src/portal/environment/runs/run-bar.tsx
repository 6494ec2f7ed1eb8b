import { CircleStop } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment, Problem, Run } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Problems } from '../../ui/notice.tsx';
import { Status } from '../../ui/status.tsx';
import { isDeploying, isOpen } from '../grains.ts';
import { useEnvironmentRef } from '../queries.ts';

interface Props {
  environment: Environment;
  runs: Run[];
  run: Run;
  /** Those that the page shows further up. */
  shownErrors: Problem[];
  onSelect: (run: Run) => void;
}

export function RunBar({ environment, runs, run, shownErrors, onSelect }: Props): ReactNode {
  const path = { ...useEnvironmentRef(), run: run.id };
  const { error, waiting } = run;
  const newest = runs.at(-1);
  const isAtTop = shownErrors.some(({ message }) => error && message.includes(error.message));
  return (
    <div className="run-bar stack tight">
      <div className="row">
        <select
          aria-label="Run"
          value={run.id}
          onChange={({ target }) => onSelect(runs[target.selectedIndex] ?? run)}
        >
          {runs.map(({ id, phase, attempt }) => (
            <option key={id} value={id}>
              {phase.replace('_', ' ')}, attempt {attempt}
            </option>
          ))}
        </select>
        <Status plain state={run.status} />
        <span className="muted small grow">
          {[run.agent && `on agent ${run.agent}`, run.exit_code && `exit code ${run.exit_code}`]
            .filter(Boolean)
            .join(' · ')}
        </span>
        {newest && newest.id !== run.id && (
          <button className="button borderless" onClick={() => onSelect(newest)}>
            Show the newest run
          </button>
        )}
        {isOpen(run) && environment.permissions.operate && !environment.is_workflow && (
          <DialogButton
            key={run.id}
            verb="Cancel run"
            icon={CircleStop}
            destroys
            title={`Cancel this run of ${run.grain}?`}
            action={() =>
              api().POST('/api/spaces/{space}/environments/{id}/runs/{run}/cancel', { params: { path } })
            }
          >
            <p>
              {isDeploying(run)
                ? 'What depends on it is blocked until you retry. Other branches go on.'
                : 'The grain keeps its status.'}
            </p>
          </DialogButton>
        )}
      </div>
      <Problems tone="info" problems={waiting ? [waiting] : []} />
      <Problems tone="bad" problems={error && !isAtTop ? [error] : []} />
      <Problems tone="warn" problems={run.warnings} />
    </div>
  );
}
