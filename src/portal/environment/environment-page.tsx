import { type ReactNode, useState } from 'react';
import { NavLink, Outlet } from 'react-router';
import { useEnvironmentPresentation } from '../catalog/presentation.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Approvals } from './approvals.tsx';
import { EnvironmentHead } from './environment-head.tsx';
import { FileNotice } from './file-notice.tsx';
import { OpenOperations } from './operations/open-operations.tsx';
import { type Snapshot, type TabContext, useEnvironmentRef, usePathTo, useSnapshot } from './queries.ts';
import { TeardownNotice } from './teardown-notice.tsx';
import type { UpdateStart } from './update/request.ts';
import { ReviewNotices } from './update/review-notice.tsx';
import { UpdateDialog } from './update/update-dialog.tsx';
import { useLiveUpdates } from './use-live-updates.ts';
import { RunHead } from './workflows/run-head.tsx';

const TABS = ['History', 'Actions', 'Workflows', 'Drift', 'Details'];
const RUN_TABS = ['Details'];

export function EnvironmentPage(): ReactNode {
  const path = useEnvironmentRef();
  const snapshot = useSnapshot(path);
  useLiveUpdates(path, snapshot.data?.environment.details.state.current_state === 'active');
  return <Loaded query={snapshot}>{(data) => <Content key={path.id} {...data} />}</Loaded>;
}

function Content(snapshot: Snapshot): ReactNode {
  const { environment, approvals, operations } = snapshot;
  const presentation = useEnvironmentPresentation(environment).data;
  const hasInstructions =
    presentation && (presentation.instructions !== null || presentation.warnings.length > 0);
  const isRun = environment.is_workflow;
  const pathTo = usePathTo();
  // Here, because the buttons that open the dialog come and go while it is open.
  const [update, setUpdate] = useState<UpdateStart>();
  const context: TabContext = { ...snapshot, openUpdate: setUpdate };
  return (
    <>
      {isRun ? (
        <RunHead environment={environment} />
      ) : (
        <EnvironmentHead environment={environment} icon={presentation?.icon} onUpdate={setUpdate} />
      )}
      <div className="tabs">
        <nav aria-label="Environment">
          <NavLink end to={pathTo()}>
            Overview
          </NavLink>
          {[...(hasInstructions ? ['Instructions'] : []), ...(isRun ? RUN_TABS : TABS)].map((tab) => (
            <NavLink key={tab} to={pathTo(tab.toLowerCase())}>
              {tab}
            </NavLink>
          ))}
        </nav>
        {!isRun && <OpenOperations operations={operations} />}
      </div>
      <FileNotice environment={environment} />
      <TeardownNotice environment={environment} />
      <ReviewNotices environment={environment} operations={operations} />
      <Approvals environment={environment} approvals={approvals} />
      <Outlet context={context} />
      {update && (
        <UpdateDialog environment={environment} initial={update} onClose={() => setUpdate(undefined)} />
      )}
    </>
  );
}
