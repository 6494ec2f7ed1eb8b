import type { Schemas } from '../../client/index.ts';
import { type Input, isRequired } from './request.ts';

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
