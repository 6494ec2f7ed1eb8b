import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { Card } from '../ui/card.tsx';
import { CopyButton } from '../ui/copy-button.tsx';
import { type Input, isRequired } from './request.ts';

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

/** The launch as a POSIX shell command. A secret becomes null, which the server takes as not given. */
export function writeCurl(
  origin: string,
  space: string,
  launch: Schemas['LaunchInput'],
  definitions: Input[],
): string {
  const given = launch.inputs ?? {};
  const secrets = definitions
    .filter((input) => input.sensitive && (isRequired(input) || Object.hasOwn(given, input.name)))
    .map(({ name }) => [name, null] as const);
  const body = { ...launch, inputs: { ...given, ...Object.fromEntries(secrets) } };
  return [
    `curl ${quote(`${origin}/api/spaces/${encodeURIComponent(space)}/environments`)}`,
    '-H "Authorization: Bearer $GRAINYARD_TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d ${quote(JSON.stringify(body, null, 2))}`,
  ].join(' \\\n  ');
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
