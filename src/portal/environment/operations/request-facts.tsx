import type { ReactNode } from 'react';
import type { Operation } from '../../../client/index.ts';
import { Commit } from '../../ui/commit.tsx';
import { asText } from '../values.tsx';

const OPTIONS = [
  ['revision', 'Back to revision'],
  ['source', 'From'],
  ['grains', 'Grains'],
  ['limit', 'Only the hosts'],
  ['tags', 'Only the tags'],
  ['skip_tags', 'Without the tags'],
  ['verbosity', 'Verbosity'],
] as const;

/** What an operation was asked to do, as the server understood it. */
export function RequestFacts({ operation }: { operation: Operation }): ReactNode {
  const { kind, commit, inputs, options, comment } = operation;
  const facts: [string, ReactNode][] = [
    ['Asked by', <Asker operation={operation} />],
    ['Comment', comment],
    ['Blueprint', commit.after && <CommitChange commit={commit} />],
    [
      kind === 'action' ? 'Parameters' : 'Inputs',
      inputs.length > 0 &&
        inputs.map((input) => (
          <p key={input.name}>
            <InputChange input={input} />
          </p>
        )),
    ],
    ...OPTIONS.map(([name, label]): [string, string] => [label, describeOption(options[name])]),
  ];
  return (
    <dl className="pairs">
      {facts.map(
        ([label, value]): ReactNode =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Asker({ operation: { actor, trigger } }: { operation: Operation }): ReactNode {
  return {
    person: actor,
    token: `${actor}, with a token`,
    schedule: 'A schedule',
    file: `The file ${actor}`,
  }[trigger];
}

export function CommitChange({ commit: { before, after } }: Pick<Operation, 'commit'>): ReactNode {
  return (
    <>
      {before && before !== after && (
        <>
          <Commit id={before} /> →{' '}
        </>
      )}
      <Commit id={after} />
    </>
  );
}

export function InputChange({
  input: { name, before, after },
}: {
  input: Operation['inputs'][number];
}): ReactNode {
  return (
    <>
      <span className="muted">{name}:</span>{' '}
      {before !== null && (
        <>
          <InputValue value={before} /> →{' '}
        </>
      )}
      <InputValue value={after} />
    </>
  );
}

function InputValue({ value }: { value: unknown }): ReactNode {
  if (value === null || value === '') return <i className="muted">{value === null ? 'removed' : 'empty'}</i>;
  return <code>{asText(value)}</code>;
}

function describeOption(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.map(describeOption).join(', ');
  if (typeof value !== 'object') return asText(value);
  return Object.entries(value)
    .flatMap(([name, part]) => (describeOption(part) ? `${name} ${describeOption(part)}` : []))
    .join(' ');
}
