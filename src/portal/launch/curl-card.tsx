import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import type { Input } from '../inputs/edits.ts';
import { useAccess } from '../session/access.ts';
import { Card } from '../ui/card.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { writeCurl } from './curl.ts';

interface Props {
  launch: Schemas['LaunchInput'];
  inputs: Input[];
  workflows: Schemas['LaunchWorkflow'][];
}

export function CurlCard({ launch, inputs, workflows }: Props): ReactNode {
  const url = `${location.origin}/api/spaces/${encodeURIComponent(useAccess().space)}/environments`;
  const { command, variables } = writeCurl(url, launch, inputs, workflows);
  return (
    <Card title="From a script" tools={<CopyButton label="Copy as curl" text={command} />}>
      <div className="card-body stack tight">
        <pre className="code" tabIndex={0}>
          {command}
        </pre>
        <p className="muted small">
          Set <code>{variables.join(', ')}</code> first. To launch the latest commit each time, remove{' '}
          <code>source</code>.
        </p>
      </div>
    </Card>
  );
}
