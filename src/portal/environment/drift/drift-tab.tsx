import { RotateCw, ScanSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import { Card } from '../../ui/card.tsx';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { Failure } from '../../ui/notice.tsx';
import { useSubmit } from '../../ui/use-submit.tsx';
import { isOpen, leavesOf, listDrifted } from '../grains.ts';
import { OperationList } from '../operations/operation-list.tsx';
import { takesOperations } from '../operations/operations.ts';
import { useStartOperation } from '../operations/use-start-operation.ts';
import { useTabContext } from '../queries.ts';
import { DriftSchedule } from './drift-schedule.tsx';
import { GrainDrift } from './grain-drift.tsx';

export function DriftTab(): ReactNode {
  const { environment, operations } = useTabContext();
  const start = useStartOperation();
  const check = useSubmit(start);
  const { grains } = environment.details.state;
  const drifted = listDrifted(grains);
  const isChecking =
    check.isPending || operations.some((each) => each.kind === 'drift_check' && isOpen(each));
  const mayChange = environment.permissions.operate && takesOperations(environment);
  const tools = mayChange && (
    <>
      {/* A disabled button would lose the keyboard's focus. */}
      <button
        className="button"
        aria-disabled={isChecking}
        onClick={() => isChecking || check.submit({ kind: 'drift_check' })}
      >
        <ScanSearch /> {isChecking ? 'Checking…' : 'Check now'}
      </button>
      {drifted.length > 0 && (
        <DialogButton
          verb="Reconcile"
          icon={RotateCw}
          look="primary"
          title="Repair the drift?"
          action={(_values, { headers }) => start({ kind: 'reconcile', grains: drifted }, headers)}
        >
          <p>
            This deploys {drifted.join(', ')} again, with the deployed commit and inputs. It overwrites what
            was changed by hand.
          </p>
        </DialogButton>
      )}
    </>
  );
  return (
    <>
      <Card title="Drift" tools={tools}>
        <DriftSchedule mayChange={mayChange} />
        <Failure error={check.error} />
        <ul className="divided">
          {leavesOf(grains).map((grain) => (
            <li key={grain.path}>
              <GrainDrift grain={grain} heading={<h3>{grain.path}</h3>} />
            </li>
          ))}
        </ul>
      </Card>
      <Card title="Checks">
        <OperationList kind={['drift_check']} empty="It has never been checked" />
      </Card>
    </>
  );
}
