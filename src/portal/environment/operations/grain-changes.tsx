import { CircleHelp, CircleMinus, type LucideIcon, Pencil, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment, OperationDetail, Schemas } from '../../../client/index.ts';
import { Badge, Status, type Tone } from '../../ui/status.tsx';
import { isOpen } from '../grains.ts';
import { ChangesByTarget } from './changes-by-target.tsx';

type Step = Schemas['OperationGrain'];

const EFFECTS: Record<Step['action'], [Tone, LucideIcon, string]> = {
  add: ['good', Plus, 'Add'],
  change: ['warn', Pencil, 'Change'],
  remove: ['bad', Trash2, 'Destroy'],
  unknown: ['warn', CircleHelp, 'Not known'],
  none: ['idle', CircleMinus, 'No change'],
};

interface Props {
  environment: Environment;
  operation: OperationDetail;
  isPreview: boolean;
}

/** What an operation did to each grain, or what its dry run found. */
export function GrainChanges({ environment, operation, isPreview }: Props): ReactNode {
  const { kind, grains, started_at } = operation;
  if (grains.length === 0)
    return <p className="card-body muted">{started_at ? 'It affects no grain.' : 'It has not started.'}</p>;

  const isQuiet = ({ status, action, note, changes }: Step): boolean =>
    status === 'succeeded' && action === 'none' && !note && changes.length === 0;
  const neverStarted = ({ status }: Step): boolean => status === 'pending' && !isOpen(operation);
  const quiet = grains.filter(isQuiet);
  const hidesDiffs =
    isPreview &&
    !environment.permissions.own &&
    grains.some(({ changes }) => changes.some(({ target }) => target));
  return (
    <ul className="divided">
      {grains.map(
        (step, index) =>
          !isQuiet(step) && (
            <li key={index} className="stack tight">
              <div className="row">
                <h3>{step.path}</h3>
                {step.status !== 'skipped' && !neverStarted(step) && <Effect kind={kind} step={step} />}
                {step.status !== 'succeeded' && !neverStarted(step) && <Status plain state={step.status} />}
              </div>
              {step.note && <p className="muted">{step.note}</p>}
              <ChangesByTarget changes={step.changes} />
            </li>
          ),
      )}
      {quiet.length > 0 && (
        <li className="muted">
          {kind === 'drift_check' ? 'No drift' : 'No change'}: {quiet.map(({ path }) => path).join(', ')}
        </li>
      )}
      {hidesDiffs && (
        <li className="muted">
          Only the environment's owner and the space's admins see the text of each diff.
        </li>
      )}
    </ul>
  );
}

export function EffectSummary({ grains }: Pick<OperationDetail, 'grains'>): ReactNode {
  return (
    <ul className="facts">
      {Object.entries(EFFECTS).map(([effect, [tone, icon, words]]) => {
        const paths = grains.filter(({ action }) => action === effect).map(({ path }) => path);
        return (
          effect !== 'none' &&
          paths.length > 0 && (
            <li key={effect}>
              <Badge plain {...{ tone, icon, words }} /> {paths.join(', ')}
            </li>
          )
        );
      })}
    </ul>
  );
}

function Effect({ kind, step: { action } }: { kind: OperationDetail['kind']; step: Step }): ReactNode {
  if (kind === 'action') return null;
  // In a check, "none" with a note is a grain that was checked only in part, or not at all.
  if (kind === 'drift_check' && action !== 'unknown')
    return action === 'change' && <Status state="drifted" />;
  const [tone, icon, words] = EFFECTS[action];
  return <Badge {...{ tone, icon, words }} />;
}
