import type { ReactNode } from 'react';
import { useSearchParams } from 'react-router';
import { Card } from '../ui/card.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Approvals } from './approvals.tsx';
import { Drift } from './drift.tsx';
import { EnvironmentHead } from './environment-head.tsx';
import { Failures } from './failures.tsx';
import { GrainPanel } from './grain-panel.tsx';
import { findNotable, flatten } from './grains.ts';
import { GraphCard } from './graph/graph-card.tsx';
import { Outputs } from './outputs.tsx';
import { type Snapshot, useEnvironmentRef, useSnapshot } from './queries.ts';
import { Timeline } from './runs/timeline.tsx';
import { useLiveUpdates } from './use-live-updates.ts';
import { Values } from './values.tsx';

export function EnvironmentPage(): ReactNode {
  const path = useEnvironmentRef();
  const snapshot = useSnapshot(path);
  useLiveUpdates(path, snapshot.data?.environment.details.state.current_state === 'active');
  return <Loaded query={snapshot}>{(data) => <Content key={path.id} {...data} />}</Loaded>;
}

function Content({ environment, runs, approvals }: Snapshot): ReactNode {
  const { state, definition } = environment.details;
  const [search, setSearch] = useSearchParams();
  const select = (grain: string, run?: string): void =>
    setSearch({ grain, ...(run && { run }) }, { replace: true, preventScrollReset: true });
  const chosen = flatten(state.grains).find(({ path }) => path === search.get('grain'));
  const grain = chosen ?? findNotable(state.grains, runs);
  const grainRuns = runs.filter((run) => run.grain === grain?.path);
  const run = grainRuns.find(({ id }) => id === search.get('run')) ?? grainRuns.at(-1);

  return (
    <>
      <EnvironmentHead environment={environment} />
      <Approvals environment={environment} approvals={approvals} />
      <Failures environment={environment} />
      <Drift environment={environment} />
      {grain && <GraphCard grains={state.grains} runs={runs} selected={grain.path} onSelect={select} />}
      <div className="columns">
        <div className="stack">
          {grain && <GrainPanel {...{ environment, grain, run }} runs={grainRuns} onSelect={select} />}
          <Timeline runs={runs} selected={run?.id} onSelect={select} />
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
