import { Hourglass } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Environment, Grain, Run } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { Empty } from '../ui/empty.tsx';
import { Segments } from '../ui/segments.tsx';
import { Status } from '../ui/status.tsx';
import { explainWait, flatten } from './grains.ts';
import { LogView } from './log/log-view.tsx';
import { RunBar } from './runs/run-bar.tsx';
import { TaskTable } from './runs/task-table.tsx';
import { Values } from './values.tsx';

interface Props {
  environment: Environment;
  grain: Grain;
  runs: Run[];
  run: Run | undefined;
  onSelect: (grain: string, run: string) => void;
}

type Tab = 'Log' | 'Tasks' | 'Details';

export function GrainPanel({ environment, grain, runs, run, onSelect }: Props): ReactNode {
  const [wanted, setTab] = useState<Tab>('Log');
  const tabs: Tab[] =
    grain.grains && !run
      ? ['Details']
      : grain.kind === 'ansible'
        ? ['Log', 'Tasks', 'Details']
        : ['Log', 'Details'];
  const tab = tabs.includes(wanted) ? wanted : (tabs[0] ?? 'Details');
  const wait = explainWait(grain, flatten(environment.details.state.grains));
  return (
    <Card
      title={grain.path}
      badge={<Status state={grain.state.current_state} />}
      tools={<Segments label="View" options={tabs} value={tab} onChange={setTab} />}
    >
      {run && <RunBar {...{ environment, runs, run, onSelect }} />}
      {tab === 'Details' && <GrainDetails grain={grain} />}
      {tab === 'Log' && run && <LogView key={run.id} run={run} />}
      {tab === 'Tasks' && run && <TaskTable key={run.id} run={run} />}
      {tab !== 'Details' && !run && (
        <Empty icon={Hourglass} title="It has not run">
          <p>{wait}</p>
        </Empty>
      )}
    </Card>
  );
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
  const moved = latest && latest !== commit && `(newest: ${latest.slice(0, 7)})`;
  return [store && `${store}:`, path, branch && `on ${branch}`, commit && `at ${commit.slice(0, 7)}`, moved]
    .filter(Boolean)
    .join(' ');
}
