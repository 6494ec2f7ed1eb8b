import type { Environment } from '../../client/index.ts';
import { formatDrift, readDriftSchedule } from '../operations/drift.ts';
import { formatApproval, isReview } from '../progress/approvals.ts';
import { followProgress } from '../progress/follow.ts';
import { exitCodeOf, grainsOf, paintState, timeOf } from '../progress/grains.ts';
import { readEnvironment, readOutcome } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import { commandFor } from '../session/session.ts';
import { formatProblem } from '../terminal/problems.ts';
import { out, printJson } from '../terminal/screen.ts';
import { formatTable } from '../terminal/table.ts';
import { indent, plainLine } from '../terminal/text.ts';
import type { Action } from './options.ts';

export const act: Action = ([idOrName = ''], options) =>
  withEnvironment(idOrName, options, options.wait ? 'execute' : 'read', async (target) => {
    let environment = await readEnvironment(target);
    if (options.wait) environment = await followProgress(target, { before: environment });
    const outcome = await readOutcome(target, environment, options);
    if (options.json) {
      printJson(outcome);
      return exitCodeOf(environment);
    }
    const { id, name, blueprint, status, errors, warnings, approvals } = outcome;
    const review = approvals.find(isReview);
    const { retention, end_time: ended } = environment.details.state.execution;
    const end = retention.time && !ended ? `, ends at ${retention.time}` : '';
    out.say(`${out.paint('bold', plainLine(name))} is ${paintState(out, status)}.`);
    const protection = outcome.protected ? ', protected from ending and from removing grains' : '';
    out.say(plainLine(`Id ${id}, blueprint ${blueprint}${end}${protection}`));
    const rows = grainsOf(environment).map((grain) => [
      plainLine(grain.path),
      plainLine(grain.kind),
      paintState(out, grain.state.current_state),
      timeOf(grain),
      plainLine(grain.waiting?.message ?? ''),
    ]);
    const notes = [
      indent(formatTable(rows)),
      ...describeRun(environment).map(plainLine),
      ...(ended || environment.is_workflow
        ? []
        : [formatDrift(out, environment, await readDriftSchedule(target))]),
      ...describeSharing(environment).map(plainLine),
      ...errors.map((error) => formatProblem(out, 'error', error)),
      ...warnings.map((warning) => formatProblem(out, 'warning', warning)),
      ...approvals.map((approval) => formatApproval(out, approval)),
      ...(review
        ? [plainLine(`Its preview: ${commandFor('history', [id, review.operation_id], options)}`)]
        : []),
    ];
    for (const note of notes) out.say(`\n${note}`);
    return exitCodeOf(environment);
  });

function describeRun({ workflow_run: run, entity_metadata: target }: Environment): string[] {
  if (!run) return [];
  const cause = run.event ? `the event "${run.event}"` : run.trigger === 'cron' ? 'its schedule' : 'hand';
  const resource = target?.resource_id ? `${target.resource_id} of ` : '';
  const bound = target?.environment_id
    ? ` It is bound to ${resource}the environment ${target.environment_id}.`
    : '';
  return [`It is a run of a workflow, started by ${cause}.${bound}`];
}

function describeSharing({
  is_published,
  incoming_connections_count: users,
  details,
}: Environment): string[] {
  const uses = details.definition.env_references.map(
    ({ reference_name, reference_display_value: name, changed_outputs: changed }) => {
      const update = changed.length > 0 ? ` An update takes its new outputs: ${changed.join(', ')}.` : '';
      return `It uses ${name} as "${reference_name}".${update}`;
    },
  );
  const published = `It is ${is_published ? 'published' : 'no longer published'}. Environments that use it: ${String(users)}.`;
  return is_published || users > 0 ? [published, ...uses] : uses;
}
