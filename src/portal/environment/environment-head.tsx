import { Clock, FileCode, Hourglass, ShieldCheck, User } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { BlueprintIcon } from '../catalog/presentation.tsx';
import { Commit } from '../ui/commit.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Status } from '../ui/status.tsx';
import { Moment, When } from '../ui/time.tsx';
import { Controls } from './controls.tsx';
import type { UpdateStart } from './update/request.ts';

interface Props {
  environment: Environment;
  icon: string | null | undefined;
  onUpdate: (start: UpdateStart) => void;
}

export function EnvironmentHead({ environment, icon, onUpdate }: Props): ReactNode {
  const { definition, state, computed_status } = environment.details;
  const { name, blueprint_name, blueprint_commit } = definition.metadata;
  const { start_time, end_time } = state.execution;
  const isProtected = environment.termination_protection_enabled;
  return (
    <PageHead
      title={name}
      icon={<BlueprintIcon url={icon} />}
      badge={
        <span role="status" aria-label="Status">
          <Status state={computed_status} />
        </span>
      }
      about={
        <ul className="facts">
          <li>
            <FileCode /> {blueprint_name} <Commit id={blueprint_commit} />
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
            <Hourglass /> <End environment={environment} />
          </li>
          {isProtected && (
            <li>
              <ShieldCheck /> Protected from ending
            </li>
          )}
        </ul>
      }
    >
      {!end_time && environment.permissions.operate && (
        <Controls environment={environment} onUpdate={onUpdate} />
      )}
    </PageHead>
  );
}

function End({
  environment: { attention, details, termination_protection_enabled },
}: {
  environment: Environment;
}): ReactNode {
  const { end_time, retention } = details.state.execution;
  const end = end_time ?? retention.time;
  if (attention) return 'Does not end by itself';
  if (details.computed_status === 'Terminating') return 'Ending now';
  if (!end) return 'No scheduled end';
  return (
    <span>
      {end_time ? 'Ended' : termination_protection_enabled ? 'Due to end' : 'Ends'} <When time={end} />, on{' '}
      <Moment time={end} />
    </span>
  );
}
