import { type ReactNode, useState } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import type { Grain, Run } from '../../client/index.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Decisions } from './decisions.tsx';
import { DriftNotice } from './drift/drift-notice.tsx';
import { Failures } from './failures.tsx';
import { GrainPanel } from './grain-panel.tsx';
import { DEPLOYING_PHASES, findBusy, findFailed, flatten, underPresentPaths } from './grains.ts';
import { GraphCard } from './graph/graph-card.tsx';
import { Inputs } from './inputs.tsx';
import { Outputs } from './outputs.tsx';
import { useLastDecisions, usePathTo, useResources, useRuns, useTabContext } from './queries.ts';
import { Timeline } from './runs/timeline.tsx';
import { SharingNotices } from './sharing-notices.tsx';
import { PendingReview } from './update/pending-review.tsx';
import { UpdateAvailable } from './update-available.tsx';

const MOST_GRAIN_RUNS = 50;

export function OverviewTab(): ReactNode {
  const { environment, approvals, openUpdate } = useTabContext();
  const { grains } = environment.details.state;
  return (
    <>
      <PendingReview environment={environment} approvals={approvals} />
      <Failures environment={environment} />
      <DriftNotice environment={environment} />
      <UpdateAvailable environment={environment} onUpdate={() => openUpdate({ version: 'latest' })} />
      <SharingNotices environment={environment} onUpdate={() => openUpdate({})} />
      <Loaded query={useRuns({ latest: true })}>
        {(runs) => <Deployment runs={underPresentPaths(runs, grains)} />}
      </Loaded>
    </>
  );
}

/** `runs` are each grain's latest. The History has the others. */
function Deployment({ runs }: { runs: Run[] }): ReactNode {
  const { environment } = useTabContext();
  const { grains } = environment.details.state;
  const resources = useResources();
  const decisions = useLastDecisions();
  const [search, setSearch] = useSearchParams();
  const navigate = useNavigate();
  const pathTo = usePathTo();
  const all = flatten(grains);
  const find = (wanted: string | null | undefined): Grain | undefined =>
    all.find(({ path }) => path === wanted);
  // Until a grain is chosen, only a failure takes the place of the one in view.
  const [shown, setShown] = useState<string>();
  const kept = find(shown);
  const grain =
    find(search.get('grain')) ??
    (kept && findFailed([kept])) ??
    findFailed(grains) ??
    kept ??
    findBusy(grains, runs);
  if (grain?.path !== shown) setShown(grain?.path);
  const grainRuns = useGrainRuns(grain?.path ?? '', runs);
  const run = grainRuns.find(({ id }) => id === search.get('run')) ?? grainRuns.at(-1);

  const select = (choice: Record<string, string>): void =>
    setSearch(choice, { replace: true, preventScrollReset: true });
  function selectRun({ id, grain, operation_id }: Run): void {
    if (find(grain)) select({ grain, run: id });
    // A grain that has been removed has no panel here.
    else void navigate(`${pathTo('history', operation_id)}?run=${id}`);
  }
  /** Someone who has begun to read a run has chosen it. */
  function hold(): void {
    if (run && !search.has('run')) selectRun(run);
  }

  return (
    <>
      {grain && (
        <GraphCard
          {...{ grains, runs }}
          resources={resources.data ?? []}
          selected={grain.path}
          onSelect={(path) => select({ grain: path })}
        />
      )}
      <div className="columns">
        <div className="stack">
          {grain && (
            <div onFocus={hold} onPointerDown={hold}>
              <GrainPanel {...{ environment, grain, run, resources }} runs={grainRuns} onSelect={selectRun} />
            </div>
          )}
          <Timeline runs={runs} selected={run?.id} onSelect={selectRun} />
        </div>
        <div className="stack">
          <Outputs environment={environment} lastRun={runs.at(-1)?.id} />
          <Decisions approvals={decisions.data} />
          <Inputs environment={environment} />
        </div>
      </div>
    </>
  );
}

/** Oldest first. `latest` shows at once, and has the runs from before a grain was renamed. */
function useGrainRuns(grain: string, latest: Run[]): Run[] {
  const own = useRuns({ grain, phase: DEPLOYING_PHASES, order: 'desc', take: MOST_GRAIN_RUNS }).data ?? [];
  const runs = new Map([...own, ...latest.filter((run) => run.grain === grain)].map((run) => [run.id, run]));
  return [...runs.values()].sort((a, b) => a.queued_at.localeCompare(b.queued_at));
}
