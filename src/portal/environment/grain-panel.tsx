import type { UseQueryResult } from '@tanstack/react-query';
import { Hourglass } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Environment, Grain, Run } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Segments } from '../ui/segments.tsx';
import { Status } from '../ui/status.tsx';
import { GrainDrift } from './drift/grain-drift.tsx';
import { IN_VIEW } from './failures.tsx';
import { explainWait, flatten } from './grains.ts';
import { LogView } from './log/log-view.tsx';
import type { Resource } from './queries.ts';
import { ResourceList } from './resource-list.tsx';
import { RunBar } from './runs/run-bar.tsx';
import { TaskTable } from './runs/task-table.tsx';
import { Values } from './values.tsx';

interface Props {
  environment: Environment;
  grain: Grain;
  runs: Run[];
  run: Run | undefined;
  resources: UseQueryResult<Resource[]>;
  onSelect: (run: Run) => void;
}

type Tab = 'Log' | 'Tasks' | 'Resources' | 'Drift' | 'Details';

export function GrainPanel({ environment, grain, runs, run, resources, onSelect }: Props): ReactNode {
  const [wanted, setTab] = useState<Tab>('Log');
  const tabs = listTabs(grain, run).filter((each) => each !== 'Drift' || !environment.is_workflow);
  const tab = tabs.includes(wanted) ? wanted : (tabs[0] ?? 'Details');
  const isOfRun = tab === 'Log' || tab === 'Tasks';
  const { grains, errors } = environment.details.state;
  const wait = explainWait(grain, flatten(grains));
  return (
    <Card
      title={grain.path}
      badge={<Status state={grain.state.current_state} />}
      tools={<Segments label="View" options={tabs} value={tab} onChange={setTab} />}
    >
      {run && isOfRun && (
        <RunBar {...{ environment, runs, run, onSelect }} shownErrors={errors.slice(0, IN_VIEW)} />
      )}
      {tab === 'Resources' && (
        <Loaded query={resources}>
          {(all) => (
            <ResourceList
              key={grain.path}
              resources={all.filter(({ grain_path }) => grain_path === grain.path)}
            />
          )}
        </Loaded>
      )}
      {tab === 'Drift' && (
        <div className="card-body">
          <GrainDrift grain={grain} />
        </div>
      )}
      {tab === 'Details' && <GrainDetails grain={grain} />}
      {tab === 'Log' && run && <LogView key={run.id} run={run} />}
      {tab === 'Tasks' && run && <TaskTable key={run.id} run={run} />}
      {isOfRun && !run && (
        <Empty icon={Hourglass} title="It has not run">
          <p>{wait}</p>
        </Empty>
      )}
    </Card>
  );
}

function listTabs({ kind, grains }: Grain, run: Run | undefined): Tab[] {
  if (grains) return run ? ['Log', 'Details'] : ['Details'];
  if (kind === 'shell') return ['Log', 'Details'];
  return ['Log', ...(kind === 'ansible' ? (['Tasks'] as const) : []), 'Resources', 'Drift', 'Details'];
}

function GrainDetails({ grain }: { grain: Grain }): ReactNode {
  const facts = [
    ['Kind', grain.kind],
    ['Depends on', grain.depends_on.join(', ')],
    ...grain.sources.map((source) => ['Source', describeSource(source)]),
  ];
  return (
    <Values
      values={[
        ...facts.flatMap(([name = '', value]) => (value ? { name, value, sensitive: false } : [])),
        ...grain.inputs.map((input) => ({ ...input, name: `Input ${input.name}` })),
      ]}
    />
  );
}

function describeSource({
  store,
  path,
  branch,
  commit,
  latest_commit: latest,
}: Grain['sources'][number]): string {
  const moved = latest && latest !== commit && `(latest: ${latest.slice(0, 7)})`;
  return [store && `${store}:`, path, branch && `on ${branch}`, commit && `at ${commit.slice(0, 7)}`, moved]
    .filter(Boolean)
    .join(' ');
}
