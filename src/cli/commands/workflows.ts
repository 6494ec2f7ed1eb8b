import { type Schemas, unwrap } from '../../client/index.ts';
import { withEnvironment } from '../session/open.ts';
import { openRemote } from '../session/remote.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { indent, plainLine } from '../terminal/text.ts';
import { formatTime } from '../terminal/time.ts';
import { type Action, EXIT, type Options } from './options.ts';

export const act: Action = async ([environment], options) => {
  await (environment === undefined ? listInSpace(options) : listAttached(environment, options));
  return EXIT.ok;
};

async function listInSpace(options: Options): Promise<void> {
  const { client, space } = await openRemote(options);
  const params = { path: { space }, query: { sub_type: 'workflow' as const } };
  const workflows = await unwrap(client.GET('/api/spaces/{space}/blueprints', { params }));
  const rows = workflows.map((each) =>
    [each.name, each.repository_name, each.scope ?? '', describeTriggers(each), describeState(each)].map(
      plainLine,
    ),
  );
  if (options.json) printJson(workflows);
  else if (rows.length === 0) aside.say('There are no workflows.');
  else {
    printTable(['NAME', 'REPOSITORY', 'SCOPE', 'TRIGGERS', 'STATE'], rows);
    for (const { name, errors } of workflows)
      printNotes(
        name,
        errors.map((error) => formatProblem(out, 'error', error)),
      );
  }
}

function describeTriggers({ workflow }: Schemas['Blueprint']): string {
  return (workflow?.triggers ?? [])
    .flatMap((trigger) =>
      trigger.type === 'event' ? trigger.events : trigger.type === 'cron' ? trigger.cron : 'manual',
    )
    .join('; ');
}

function describeState({ scope, enabled: isPublished, workflow }: Schemas['Blueprint']): string {
  if (scope === 'space') return isPublished ? 'published' : 'not published';
  return workflow?.enabled_by ? `enabled by ${workflow.enabled_by}` : 'disabled';
}

async function listAttached(idOrName: string, options: Options): Promise<void> {
  const attachments = await withEnvironment(idOrName, options, 'read', ({ client, path }) =>
    unwrap(client.GET('/api/spaces/{space}/environments/{id}/workflows_v2', { params: { path } })),
  );
  const rows = attachments.map(
    ({ blueprint_name, scope, manual, cron_expression, events, next_occurrence, occurrences }) =>
      [
        ...[blueprint_name, scope, [...(manual ? ['manual'] : []), ...cron_expression, ...events].join('; ')],
        ...[formatTime(next_occurrence ?? ''), occurrences[0]?.status ?? ''],
      ].map(plainLine),
  );
  if (options.json) printJson(attachments);
  else if (rows.length === 0)
    aside.say('No workflow is attached. "grainyard workflows" lists those of the space.');
  else {
    printTable(['NAME', 'SCOPE', 'TRIGGERS', 'NEXT', 'LAST'], rows);
    for (const {
      blueprint_name: name,
      errors,
      occurrences: [last],
    } of attachments)
      printNotes(name, [
        ...errors.map((error) => formatProblem(out, 'error', error)),
        ...(last?.reason ? [formatProblem(out, 'warning', last.reason)] : []),
      ]);
  }
}

function printNotes(name: string, notes: string[]): void {
  if (notes.length > 0) out.say(`\n${out.paint('bold', plainLine(name))}\n${indent(notes.join('\n'))}`);
}
