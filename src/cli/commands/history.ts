import type { Operation, OperationDetail } from '../../client/index.ts';
import { asText } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import {
  formatDifferences,
  formatSteps,
  formatVerdict,
  KIND_NAMES,
  paintStatus,
  shorten,
} from '../operations/format.ts';
import { awaitResult } from '../operations/operate.ts';
import { listOperations, readOperation } from '../operations/read.ts';
import { printActionOutputs } from '../operations/result.ts';
import { withEnvironment } from '../session/open.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { plainLine } from '../terminal/text.ts';
import { formatSpan, formatTime } from '../terminal/time.ts';
import { withOwnHint } from './hints.ts';
import { type Action, EXIT, type Options } from './options.ts';
import { mistake, readWholeNumber, refuseFlags } from './values.ts';

export const act: Action = async ([idOrName = '', id], options) => {
  if (id === undefined) return list(idOrName, options);
  refuseFlags(
    { '--kind': options.kind, '--count': options.count },
    'is for the list, and not for one operation',
  );
  return withEnvironment(idOrName, options, options.wait ? 'execute' : 'read', async (target) => {
    if (options.wait) return awaitResult(target, id, options);
    const operation = await readOperation(target, id, options.reveal);
    if (options.json) printJson(operation);
    else show(operation, options);
    return EXIT.ok;
  });
};

async function list(idOrName: string, options: Options): Promise<number> {
  refuseFlags({ '--wait': options.wait, '--reveal': options.reveal }, "needs an operation's id");
  const count = readWholeNumber('--count', options.count ?? '20');
  const kind = options.kind === undefined ? undefined : [readKind(options.kind)];
  const found = await withEnvironment(idOrName, options, 'read', (target) =>
    listOperations(target, { kind, count: count + 1 }),
  );
  const operations = found.slice(0, count);
  const rows = operations.map((operation) => [
    ...[operation.id, formatTime(operation.requested_at), operation.kind].map(plainLine),
    paintStatus(out, operation),
    ...[revisionOf(operation), operation.actor, summarise(operation)].map(plainLine),
  ]);
  if (options.json) printJson(operations);
  else if (rows.length > 0)
    printTable(['ID', 'REQUESTED', 'KIND', 'STATUS', 'REVISION', 'ACTOR', 'DETAILS'], rows);
  else aside.say('There is no operation of that kind.');
  if (found.length > count) aside.say('There are older ones. --count shows more.');
  return EXIT.ok;
}

function readKind(text: string): Operation['kind'] {
  if (Object.hasOwn(KIND_NAMES, text)) return text as Operation['kind'];
  throw mistake(
    `No operation is of the kind "${text}".`,
    `The kinds: ${Object.keys(KIND_NAMES).join(', ')}.`,
  );
}

/** A revision that was only previewed cannot be gone back to, so its number would mislead. */
function revisionOf({ kind, revision, errors }: Operation): string {
  const isRejected = errors.some(
    ({ code, path }) => !path && ['approval_denied', 'review_expired'].includes(code),
  );
  return kind === 'preview' || isRejected || revision === null ? '' : String(revision);
}

function summarise({ commit, inputs, options, comment }: Operation): string {
  const { action, playbook, revision, limit } = options as Partial<Record<string, Json>>;
  return [
    asText(action ?? playbook ?? null),
    revision && `back to revision ${asText(revision)}`,
    commit.after !== commit.before && commit.after && `commit ${shorten(commit.after)}`,
    inputs.length > 0 && `inputs ${inputs.map(({ name }) => name).join(', ')}`,
    limit && `limit ${asText(limit)}`,
    comment && `"${comment}"`,
  ]
    .filter(Boolean)
    .join('; ');
}

function show(operation: OperationDetail, options: Options): void {
  const { actor, trigger, started_at: start, finished_at: end, comment, errors } = operation;
  const revision = revisionOf(operation);
  const given = Object.entries(operation.options).map(([name, value]) => `${name}=${asText(value as Json)}`);
  const facts = [
    `Requested: ${formatTime(operation.requested_at)}, by ${actor} (${trigger})`,
    start && end && `Took: ${formatSpan(start, end)}`,
    revision && `Revision: ${revision}`,
    comment && `Comment: ${comment}`,
    given.length > 0 && `Options: ${given.join(' ')}`,
  ].flatMap((line) => (line ? plainLine(line) : []));
  const paragraphs = [
    [formatVerdict(out, operation), ...facts, formatDifferences(operation)].filter(Boolean).join('\n'),
    formatSteps(out, operation),
    ...errors.map((error) => formatProblem(out, 'error', withOwnHint(error, options))),
  ];
  out.say(paragraphs.filter(Boolean).join('\n\n'));
  if (Object.keys(operation.outputs ?? {}).length > 0) out.say('');
  printActionOutputs(operation);
}
