import type { ReactNode } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { Run } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { DriftNotice } from './drift/drift-notice.tsx';
import { Failures } from './failures.tsx';
import { GrainPanel } from './grain-panel.tsx';
import { findNotable, flatten, isDeploying, underPresentPaths } from './grains.ts';
import { GraphCard } from './graph/graph-card.tsx';
import { Outputs } from './outputs.tsx';
import { usePathTo, useResources, useRuns, useTabContext } from './queries.ts';
import { Timeline } from './runs/timeline.tsx';
import { PendingReview } from './update/pending-review.tsx';
import { UpdateAvailable } from './update-available.tsx';
import { Values } from './values.tsx';

/** The History has the runs of earlier ones. */
const TIMELINE_OPERATIONS = 5;

export function OverviewTab(): ReactNode {
  const { environment, approvals, openUpdate } = useTabContext();
  const { grains } = environment.details.state;
  return (
    <>
      <PendingReview environment={environment} approvals={approvals} />
      <Failures environment={environment} />
      <DriftNotice environment={environment} />
      <UpdateAvailable environment={environment} onUpdate={() => openUpdate({ version: 'latest' })} />
      <Loaded query={useRuns()}>
        {(runs) => <Deployment runs={underPresentPaths(runs.filter(isDeploying), grains)} />}
      </Loaded>
    </>
  );
}

function Deployment({ runs }: { runs: Run[] }): ReactNode {
  const { environment } = useTabContext();
  const { state, definition } = environment.details;
  const resources = useResources();
  const [search, setSearch] = useSearchParams();
  const navigate = useNavigate();
  const pathTo = usePathTo();
  const all = flatten(state.grains);
  const grain = all.find(({ path }) => path === search.get('grain')) ?? findNotable(state.grains, runs);
  const grainRuns = runs.filter((run) => run.grain === grain?.path);
  const run = grainRuns.find(({ id }) => id === search.get('run')) ?? grainRuns.at(-1);

  const select = (choice: Record<string, string>): void =>
    setSearch(choice, { replace: true, preventScrollReset: true });
  function selectRun({ id, grain, operation_id }: Run): void {
    if (all.some(({ path }) => path === grain)) select({ grain, run: id });
    // A grain that has been removed has no panel here.
    else void navigate(`${pathTo('history', operation_id)}?run=${id}`);
  }

  return (
    <>
      {grain && (
        <GraphCard
          grains={state.grains}
          runs={runs}
          resources={resources.data ?? []}
          selected={grain.path}
          onSelect={(path) => select({ grain: path })}
        />
      )}
      <div className="columns">
        <div className="stack">
          {grain && (
            <GrainPanel {...{ environment, grain, run, resources }} runs={grainRuns} onSelect={selectRun} />
          )}
          <Timeline runs={ofLastOperations(runs)} selected={run?.id} onSelect={selectRun} />
        </div>
        <div className="stack">
          <Outputs key={environment.details.computed_status} environment={environment} />
          {definition.inputs.length > 0 && (
            <Card title="Inputs">
              <Values values={definition.inputs} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

function ofLastOperations(runs: Run[]): Run[] {
  const last = [...new Set(runs.map(({ operation_id }) => operation_id))].slice(-TIMELINE_OPERATIONS);
  return runs.filter(({ operation_id }) => last.includes(operation_id));
}
