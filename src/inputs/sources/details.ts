import { Refusal } from '../../problem.ts';

export const FIELDS = ['path', 'query', 'json_path', 'display_json_path', 'filter_pattern'] as const;

export type Field = (typeof FIELDS)[number];

/** How a source is asked. This shape is stored data. */
export interface HttpDetails {
  /** The scheme, host and port. No blueprint can change them. */
  origin: string;
  headers: Record<string, string>;
  timeoutSeconds: number;
  skipsTlsCheck: boolean;
  fields: Record<Field, { value: string; overridable: boolean }>;
}

/** The fields' texts, with a blueprint's overrides in place. */
export function applyOverrides(
  { fields }: HttpDetails,
  overrides: ReadonlyMap<string, string>,
): Record<Field, string> {
  const open: string[] = FIELDS.filter((field) => fields[field].overridable);
  const closed = [...overrides.keys()].find((field) => !open.includes(field));
  if (closed !== undefined)
    throw sourceFault(
      `It lets no blueprint override "${closed}".`,
      'Remove the override, or have an account admin make that field overridable.',
    );
  const texts = FIELDS.map((field) => [field, overrides.get(field) ?? fields[field].value]);
  return Object.fromEntries(texts) as Record<Field, string>;
}

/** Each setter changes its own part of a URL and no other, whatever the text holds. */
export function urlOf({ origin }: HttpDetails, { path, query }: Record<Field, string>): URL {
  return Object.assign(new URL(origin), { pathname: path, search: query });
}

/** Members read these, so a message quotes neither the request nor the reply. */
export function sourceFault(message: string, hint?: string): Refusal {
  return new Refusal('invalid', { code: 'input_source_failed', message, hint });
}
