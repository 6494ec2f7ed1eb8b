import type { Schemas } from '../../client/index.ts';
import { type Input, isRequired } from '../inputs/edits.ts';

/** Prints its argument as the inside of a JSON string. It goes byte by byte, as the escapes of sed and awk vary. */
const ESCAPE = String.raw`json() { printf %s "$1" | od -An -v -tu1 | LC_ALL=C awk '{ for (i = 1; i <= NF; i++) printf ($i < 32 || $i == 34 || $i == 92 ? "\\u%04x" : "%c"), $i + 0 }'; }`;

/** The launch for a POSIX shell. Each secret is read from a variable, and nothing is sent while one is unset. */
export function writeCurl(
  url: string,
  launch: Schemas['LaunchInput'],
  definitions: Input[],
): { command: string; variables: string[] } {
  const given = launch.inputs ?? {};
  const secrets = new Map<string, string>();
  for (const input of definitions) {
    const isSent = Object.hasOwn(given, input.name) ? given[input.name] !== '' : isRequired({ input });
    if (!input.sensitive || !isSent) continue;
    let variable = `INPUT_${input.name.toUpperCase().replace(/[^A-Z\d]+/g, '_')}`;
    while (secrets.has(variable)) variable += '_';
    secrets.set(variable, input.name);
  }

  const mark = crypto.getRandomValues(new Uint32Array(2)).join('-');
  const marked = [...secrets].map(([variable, name]) => [name, mark + variable + mark] as const);
  const body = JSON.stringify({ ...launch, inputs: { ...given, ...Object.fromEntries(marked) } }, null, 2)
    .split(mark)
    .map((part, index) => (index % 2 ? `"$(json "$${part}")"` : quote(part)))
    .join('');
  const curl = [
    `curl ${quote(url)}`,
    '-H "Authorization: Bearer ${GRAINYARD_TOKEN:?}"',
    "-H 'Content-Type: application/json'",
    `-d ${body}`,
  ].join(' \\\n  ');

  const variables = [...secrets.keys()];
  // A variable that is unset inside $(…) would end only that part.
  const checks = `: ${variables.map((variable) => `"\${${variable}:?}"`).join(' ')}`;
  return {
    command: variables.length > 0 ? ['(', checks, ESCAPE, curl, ')'].join('\n') : curl,
    variables: ['GRAINYARD_TOKEN', ...variables],
  };
}

export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
