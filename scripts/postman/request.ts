import type { Operation, Parameter } from './document.ts';

/** The parameters that the collection's variables fill. `id` is only an environment's under `/environments`. */
const VARIABLES: Record<string, string> = {
  space: '{{space}}',
  run: '{{runId}}',
  sandbox_id: '{{environmentId}}',
};

/** An operation as a Postman request. Optional parameters are switched off, except those in `given`. */
export function composeRequest(operation: Operation, given: Record<string, string> = {}): object {
  const { method, path, description, parameters = [], security, body } = operation;
  const values = {
    ...VARIABLES,
    ...(path.includes('/environments/') && { id: '{{environmentId}}' }),
    ...given,
  };
  const entriesIn = (place: Parameter['in']): Entry[] =>
    parameters
      .filter((parameter) => parameter.in === place)
      .map((parameter) => composeEntry(parameter, values, parameter.name in given));

  const route = path.replace(/\{(\w+)\}/g, ':$1');
  const query = entriesIn('query');
  const search = query.filter(({ disabled }) => !disabled).map(({ key, value }) => `${key}=${value}`);
  return {
    method,
    description,
    auth: security?.length === 0 ? { type: 'noauth' } : undefined,
    header: [...(body ? [{ key: 'Content-Type', value: 'application/json' }] : []), ...entriesIn('header')],
    url: {
      raw: `{{baseUrl}}${route}${search.length > 0 ? `?${search.join('&')}` : ''}`,
      host: ['{{baseUrl}}'],
      path: route.split('/').slice(1),
      query,
      variable: entriesIn('path'),
    },
    body: body && { mode: 'raw', raw: JSON.stringify(body, null, 2), options: { raw: { language: 'json' } } },
  };
}

interface Entry {
  key: string;
  value: string;
  description?: string;
  disabled?: true;
}

function composeEntry(
  { name, description, example, required }: Parameter,
  values: Record<string, string | undefined>,
  isGiven: boolean,
): Entry {
  return {
    key: name,
    value: values[name] ?? example ?? '',
    description,
    disabled: required || isGiven ? undefined : true,
  };
}
