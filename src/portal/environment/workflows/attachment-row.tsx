import { Pencil, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../../client/index.ts';
import { count } from '../../ui/count.ts';
import { Notice, Problems, ProblemText } from '../../ui/notice.tsx';
import { Moment } from '../../ui/time.tsx';
import { Crons } from '../../workflows/settings-fields.tsx';
import { takesOperations } from '../operations/operations.ts';
import { useTabContext } from '../queries.ts';
import { RunDialog } from './run-dialog.tsx';
import { SettingsDialog } from './settings-dialog.tsx';

type Attachment = Schemas['AttachedWorkflow'];

export function AttachmentRow({ attachment }: { attachment: Attachment }): ReactNode {
  const { environment } = useTabContext();
  const [dialog, setDialog] = useState<'run' | 'settings'>();
  const { display_name: name, description, manual, events, fixed_crons, default_crons } = attachment;
  const mayOperate = environment.permissions.operate && takesOperations(environment);
  const isAutomatic = events.length + fixed_crons.length + default_crons.length > 0;
  const close = (): void => setDialog(undefined);
  return (
    <li className="stack tight">
      <div className="row spread">
        <div>
          <p>
            <strong>{name}</strong> <span className="muted">from {attachment.blueprint_store}</span>
          </p>
          {description && <p className="muted small">{description}</p>}
          {isAutomatic && <Triggers attachment={attachment} />}
        </div>
        <div className="row">
          {mayOperate && isAutomatic && (
            <button
              className="button borderless"
              aria-haspopup="dialog"
              aria-label={`Edit ${name}`}
              onClick={() => setDialog('settings')}
            >
              <Pencil /> Edit
            </button>
          )}
          {mayOperate && manual && (
            <button
              className="button"
              aria-haspopup="dialog"
              aria-label={`Run now: ${name}`}
              onClick={() => setDialog('run')}
            >
              <Play /> Run now
            </button>
          )}
        </div>
      </div>
      <Problems tone="bad" problems={attachment.errors} />
      <MissedRuns occurrences={attachment.occurrences} />
      {dialog === 'run' && <RunDialog attachment={attachment} onClose={close} />}
      {dialog === 'settings' && <SettingsDialog attachment={attachment} onClose={close} />}
    </li>
  );
}

function Triggers({ attachment }: { attachment: Attachment }): ReactNode {
  const { cron_expression: crons, next_occurrence: next, enabled, events, runs_as } = attachment;
  return (
    <div className="muted small">
      {crons.length > 0 && (
        <p>
          Schedule: <Crons crons={crons} /> in UTC.{' '}
          {next ? (
            <>
              Next: <Moment time={next} />
            </>
          ) : (
            'No run is planned.'
          )}
        </p>
      )}
      {!enabled && <p>Its overridable schedule is switched off.</p>}
      {events.length > 0 && <p>It runs on {events.join(', ')}.</p>}
      <p>Its triggers run it as {runs_as}.</p>
    </div>
  );
}

/** These have no run, so the list of runs cannot show them. */
function MissedRuns({ occurrences }: Pick<Attachment, 'occurrences'>): ReactNode {
  const missed = occurrences.flatMap(({ reason, ...rest }) => (reason ? { ...rest, reason } : []));
  if (missed.length === 0) return null;
  return (
    <details open={Boolean(occurrences[0]?.reason)}>
      <summary>{count(missed.length, 'recent trigger')} started no run</summary>
      <div className="stack tight">
        {missed.map(({ status, trigger, start_time, resource_id, reason }, index) => (
          <Notice key={index} tone={status === 'Skipped' ? 'warn' : 'bad'}>
            <p>
              <strong>{status === 'Skipped' ? 'Skipped' : 'Could not start'}</strong> on{' '}
              <Moment time={start_time} /> ({[trigger, resource_id].filter(Boolean).join(', ')})
            </p>
            <ProblemText problem={reason} />
          </Notice>
        ))}
      </div>
    </details>
  );
}
