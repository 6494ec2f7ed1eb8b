import { CircleCheck, CircleDashed } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { AddMember } from '../people/members-page.tsx';
import { AddUser } from '../people/users-page.tsx';
import { ConnectRepository } from '../repositories/repository-forms.tsx';
import { useAccess } from '../session/access.ts';
import { AddCredential } from '../settings/credentials-page.tsx';
import { pathTo } from '../shell/paths.ts';
import { Card } from '../ui/card.tsx';
import { Badge } from '../ui/status.tsx';
import { type Progress, useProgress } from './use-progress.ts';

interface Step {
  key: keyof Progress;
  title: string;
  about: ReactNode;
  action?: ReactNode;
}

/** Leads an account admin through setting up a space, until every step is done or they hide it. */
export function FirstRun(): ReactNode {
  const { space, caller } = useAccess();
  const key = `grainyard.guide.${caller.email}.${space}`;
  const [isHidden, setIsHidden] = useState(localStorage.getItem(key) !== null);
  function hide(): void {
    localStorage.setItem(key, 'hidden');
    setIsHidden(true);
  }
  return !isHidden && <Guide onHide={hide} />;
}

function Guide({ onHide }: { onHide: () => void }): ReactNode {
  const steps = stepsIn(useAccess().space);
  const progress = useProgress();
  const left = steps.filter(({ key }) => !progress?.[key]);
  if (!progress || left.length === 0) return null;
  return (
    <Card
      title="Get started"
      badge={
        <span className="muted small">
          {steps.length - left.length} of {steps.length} done
        </span>
      }
      tools={
        <button className="button borderless" onClick={onHide}>
          Hide this guide
        </button>
      }
    >
      <ol className="checklist">
        {steps.map(({ key, title, about, action }) => (
          <li key={key} aria-current={key === left[0]?.key ? 'step' : undefined}>
            {progress[key] ? (
              <Badge plain tone="good" icon={CircleCheck} words="Done" />
            ) : (
              <Badge plain tone="idle" icon={CircleDashed} words="To do" />
            )}
            <div className="grow">
              <strong>{title}</strong>
              {!progress[key] && <p className="muted small">{about}</p>}
            </div>
            {!progress[key] && action}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function stepsIn(space: string): Step[] {
  return [
    {
      key: 'login',
      title: 'Give yourself a login',
      about: 'Add yourself as an admin, so that the admin token can stay in its safe place.',
      action: <AddUser role="Admin" />,
    },
    {
      key: 'repository',
      title: 'Connect your repository',
      about: (
        <>
          Its blueprints, playbooks and modules appear below. If they do not, see{' '}
          <Link className="link" to={pathTo(space, 'repositories')}>
            how its sync went
          </Link>
          .
        </>
      ),
      action: <ConnectRepository />,
    },
    {
      key: 'key',
      title: 'Add an SSH key',
      about: 'Playbooks use it to reach your hosts, and git to read a private repository.',
      action: <AddCredential />,
    },
    {
      key: 'launch',
      title: 'Launch an environment',
      about: 'Choose a blueprint below, and fill in its inputs.',
    },
    {
      key: 'publish',
      title: 'Publish a blueprint',
      about: 'Members can launch only what is published.',
      action: (
        <Link className="button primary" to={pathTo(space, 'blueprints')}>
          Choose blueprints
        </Link>
      ),
    },
    {
      key: 'colleague',
      title: 'Invite a colleague',
      about: 'Give them a password and a role in this space.',
      action: <AddMember />,
    },
  ];
}
