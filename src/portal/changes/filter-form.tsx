import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Field, TextField } from '../ui/field.tsx';
import { submitTo } from '../ui/form-values.ts';

const NAMES = ['target', 'actor', 'environment_id', 'from', 'to'] as const;

/** The same in the page's address as in the API. Times are in UTC, so that a link means the same to everyone. */
export type Filter = Partial<Record<(typeof NAMES)[number], string>>;

export function readFilter(search: URLSearchParams): Filter {
  return Object.fromEntries(
    NAMES.flatMap((name) => (search.get(name) ? [[name, search.get(name) ?? '']] : [])),
  );
}

interface Props {
  filter: Filter;
  /** Those in view, which may name environments that are too old for the list of choices. */
  changes: Schemas['Change'][];
  onChange: (filter: Filter) => void;
}

export function FilterForm({ filter, changes, onChange }: Props): ReactNode {
  // What was typed holds only until the address changes, as with the browser's Back.
  const address = JSON.stringify(filter);
  const [typed, setTyped] = useState<{ address: string; values: Filter }>();
  if (typed && typed.address !== address) setTyped(undefined);
  const values = typed?.values ?? { ...filter, from: toLocal(filter.from), to: toLocal(filter.to) };
  const bind = (
    name: keyof Filter,
  ): { value: string; onChange: (event: { target: { value: string } }) => void } => ({
    value: values[name] ?? '',
    onChange: ({ target }) => setTyped({ address, values: { ...values, [name]: target.value } }),
  });
  function apply({ target = '', actor = '', environment_id = '', from, to }: Filter): void {
    const given = {
      target: target.trim(),
      actor: actor.trim(),
      environment_id,
      from: toUtc(from),
      to: toUtc(to),
    };
    setTyped(undefined);
    onChange(readFilter(new URLSearchParams(given)));
  }

  const environments = useEnvironmentNames(changes, filter.environment_id);
  return (
    <form className="filters" role="search" onSubmit={submitTo(() => apply(values))}>
      <TextField label="Host or resource" {...bind('target')} />
      <TextField label="Asked by" {...bind('actor')} />
      <Field label="Environment">
        {(control) => (
          <select {...control} {...bind('environment_id')}>
            <option value="">All</option>
            {[...environments].map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
      </Field>
      <TextField label="From" type="datetime-local" max="9999-12-31T00:00" {...bind('from')} />
      <TextField label="Before" type="datetime-local" max="9999-12-31T00:00" {...bind('to')} />
      <div className="with-button">
        <button className="button primary">Filter</button>
        <button type="button" className="button" onClick={() => apply({})}>
          Clear
        </button>
      </div>
    </form>
  );
}

function useEnvironmentNames(changes: Schemas['Change'][], chosen: string | undefined): Map<string, string> {
  const { space } = useAccess();
  const params = { path: { space }, query: { 'paging_info.take': 100 } };
  const newest = useQuery({
    queryKey: ['environments', space, params.query],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/environments/v2', { params })),
  });
  const names = new Map(chosen ? [[chosen, chosen]] : []);
  for (const change of changes) names.set(change.environment_id, change.environment_name);
  for (const { id, details } of newest.data?.environment_list ?? [])
    names.set(id, details.definition.metadata.name + (details.state.execution.end_time ? ' (ended)' : ''));
  return new Map([...names].sort(([, a], [, b]) => a.localeCompare(b)));
}

/** As a `datetime-local` input takes it. */
function toLocal(time = ''): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

function toUtc(local: string | undefined): string {
  return local ? new Date(local).toISOString() : '';
}
