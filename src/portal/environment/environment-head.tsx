import { Clock, FileCode, Hourglass, ShieldCheck, User } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { mayOperate, useAccess } from '../session/access.ts';
import { PageHead } from '../ui/page-head.tsx';
import { Status } from '../ui/status.tsx';
import { When } from '../ui/time.tsx';
import { Controls } from './controls.tsx';

export function EnvironmentHead({
  environment,
  onUpdate,
}: {
  environment: Environment;
  onUpdate: () => void;
}): ReactNode {
  const access = useAccess();
  const { definition, state, computed_status } = environment.details;
  const { name, blueprint_name, blueprint_commit } = definition.metadata;
  const { start_time, end_time, retention } = state.execution;
  const isProtected = environment.termination_protection_enabled;
  const end = end_time ?? retention.time;
  return (
    <PageHead
      title={name}
      badge={
        <span role="status" aria-label="Status">
          <Status state={computed_status} />
        </span>
      }
      about={
        <ul className="facts">
          <li>
            <FileCode /> {blueprint_name} <code>{blueprint_commit?.slice(0, 7)}</code>
          </li>
          <li>
            <User /> {environment.owner.email}
          </li>
          <li>
            <Clock />{' '}
            <span>
              Launched <When time={start_time} />
            </span>
          </li>
          <li>
            <Hourglass />{' '}
            {end ? (
              <span>
                {end_time ? 'Ended' : isProtected ? 'Due to end' : 'Ends'} <When time={end} />
              </span>
            ) : (
              'No scheduled end'
            )}
          </li>
          {isProtected && (
            <li>
              <ShieldCheck /> Protected from ending
            </li>
          )}
        </ul>
      }
    >
      {!end_time && mayOperate(access, environment) && (
        <Controls environment={environment} onUpdate={onUpdate} />
      )}
    </PageHead>
  );
}
