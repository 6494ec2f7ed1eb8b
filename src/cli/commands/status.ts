import { formatApproval } from '../progress/approvals.ts';
import { followProgress } from '../progress/follow.ts';
import { exitCodeOf, grainsOf, paintState, timeOf } from '../progress/grains.ts';
import { readEnvironment, readOutcome } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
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
    const { retention, end_time: ended } = environment.details.state.execution;
    const end = retention.time && !ended ? `, ends at ${retention.time}` : '';
    out.say(`${out.paint('bold', plainLine(name))} is ${paintState(out, status)}.`);
    out.say(plainLine(`Id ${id}, blueprint ${blueprint}${end}`));
    const rows = grainsOf(environment).map((grain) => [
      plainLine(grain.path),
      plainLine(grain.kind),
      paintState(out, grain.state.current_state),
      timeOf(grain),
      plainLine(grain.waiting?.message ?? ''),
    ]);
    const notes = [
      indent(formatTable(rows)),
      ...errors.map((error) => formatProblem(out, 'error', error)),
      ...warnings.map((warning) => formatProblem(out, 'warning', warning)),
      ...approvals.map((approval) => formatApproval(out, approval)),
    ];
    for (const note of notes) out.say(`\n${note}`);
    return exitCodeOf(environment);
  });
