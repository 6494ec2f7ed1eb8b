import type { Schemas } from '../../client/index.ts';
import { type Input, isRequired } from '../inputs/edits.ts';

/** Prints its argument as the inside of a JSON string. It goes byte by byte, as the escapes of sed and awk vary. */
const ESCAPE = String.raw`json() { printf %s "$1" | od -An -v -tu1 | LC_ALL=C awk '{ for (i = 1; i <= NF; i++) printf ($i < 32 || $i == 34 || $i == 92 ? "\\u%04x" : "%c"), $i + 0 }'; }`;

/** The launch for a POSIX shell. Each secret is read from a variable, and nothing is sent while one is unset. */
export function writeCurl(
  url: string,
  launch: Schemas['LaunchInput'],
  definitions: Input[],
  workflows: Schemas['LaunchWorkflow'][] = [],
): { command: string; variables: string[] } {
  const mark = crypto.getRandomValues(new Uint32Array(2)).join('-');
  const variables: string[] = [];
  function hide(given: Record<string, unknown>, secrets: Input[], prefix = ''): Record<string, unknown> {
    const marked = secrets.map(({ name }) => {
      let variable = `INPUT_${(prefix + name).toUpperCase().replace(/[^A-Z\d]+/g, '_')}`;
      while (variables.includes(variable)) variable += '_';
      variables.push(variable);
      return [name, mark + variable + mark] as const;
    });
    return { ...given, ...Object.fromEntries(marked) };
  }

  const given = launch.inputs ?? {};
  const isSent = (input: Input): boolean =>
    Object.hasOwn(given, input.name) ? given[input.name] !== '' : isRequired({ input });
  const inputs = hide(
    given,
    definitions.filter((input) => input.sensitive && isSent(input)),
  );
  const attachments = launch.workflows_v2?.map(({ inputs: own = {}, ...attachment }) => {
    const { blueprint_name: name, blueprint_store: repository } = attachment;
    const workflow = workflows.find(
      (each) => each.workflow_name === name && each.repository_name === repository,
    );
    const secrets = workflow?.inputs.filter(
      (input) => input.sensitive && typeof own[input.name] === 'string',
    );
    return { ...attachment, inputs: hide(own, secrets ?? [], `${name}_`) };
  });
  const body = JSON.stringify({ ...launch, inputs, workflows_v2: attachments }, null, 2)
    .split(mark)
    .map((part, index) => (index % 2 ? `"$(json "$${part}")"` : quote(part)))
    .join('');
  const curl = [
    `curl ${quote(url)}`,
    '-H "Authorization: Bearer ${GRAINYARD_TOKEN:?}"',
    "-H 'Content-Type: application/json'",
    `-d ${body}`,
  ].join(' \\\n  ');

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
