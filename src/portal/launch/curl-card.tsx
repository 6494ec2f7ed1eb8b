import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/use-access.ts';
import { Card } from '../ui/card.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { writeCurl } from './curl.ts';
import type { Input } from './request.ts';

export function CurlCard({ launch, inputs }: { launch: Schemas['LaunchInput']; inputs: Input[] }): ReactNode {
  const command = writeCurl(location.origin, useAccess().space, launch, inputs);
  return (
    <Card title="From a script" tools={<CopyButton label="Copy as curl" text={command} />}>
      <div className="card-body stack tight">
        <pre className="code">{command}</pre>
        <p className="muted small">
          Set <code>GRAINYARD_TOKEN</code> first.
          {inputs.some(({ sensitive }) => sensitive) &&
            ' Secrets are left out: put each in place of its null.'}
        </p>
      </div>
    </Card>
  );
}
