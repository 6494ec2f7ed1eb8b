import { z } from 'zod';
import { compilePattern } from '../../blueprint/input-value.ts';
import { isJsonPath } from '../../inputs/sources/extract.ts';
import type { SourceSettings, SourceView } from '../../inputs/sources/store.ts';
import { flag, name, pathName, text, version } from './fields.ts';

const origin = text(2000)
  .trim()
  .refine(
    (url) => /^https?:\/\/[^/\\?#@]+\/?$/i.test(url) && URL.canParse(url),
    'must be a scheme and a host, such as https://cmdb.example.com. The rest goes in "path", "query" and "headers"',
  );

const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'must be the name of a header')
  .refine(
    (header) => !/^(connection|content-length|transfer-encoding|upgrade)$/i.test(header),
    'is set by the server',
  );
const headerValue = z
  .string()
  .trim()
  .max(8000)
  .regex(/^[\t -~]*$/, 'must be one line of ASCII');

const plain = text(2000).trim();
const jsonPath = plain.refine(
  (path) => path === '' || isJsonPath(path),
  'must be a JSONPath, such as $.items[*].name',
);
const pattern = plain.refine(
  (source) => compilePattern(source) !== undefined,
  'must be a regular expression',
);

function overridable(
  value: z.ZodString,
): z.ZodType<{ value: string; overridable: boolean }, { value?: string; overridable?: boolean } | undefined> {
  return z.object({ value: value.default(''), overridable: z.boolean().default(false) }).prefault({});
}

const details = z.object({
  type: z.literal('http', 'must be "http". Sources in S3 and Azure are not supported'),
  credential_name: z.never('is not used by an HTTP source. Put the credential in "headers"').optional(),
  url: origin,
  headers: z
    .record(headerName, headerValue)
    .optional()
    .describe('Never returned. An edit without them keeps them.'),
  timeout_seconds: z.number().int().min(1).max(30).default(10),
  skip_tls_verification: flag.default(false),
  path: overridable(plain),
  query: overridable(plain),
  json_path: overridable(jsonPath),
  display_json_path: overridable(jsonPath),
  filter_pattern: overridable(pattern),
});

export const inputSourceBody = z
  .object({
    name: pathName,
    description: text(10_000).optional(),
    allowed_spaces: z
      .object({ all_spaces: flag.optional(), specific_spaces: z.array(name).max(1000).optional() })
      .optional()
      .describe('Every space, unless specific_spaces is given or all_spaces is false.'),
    details,
  })
  .meta({
    id: 'NewInputSource',
    examples: [
      {
        name: 'regions',
        details: {
          type: 'http',
          url: 'https://cmdb.example.com',
          path: { value: '/regions' },
          json_path: { value: '$[*].id' },
        },
      },
    ],
  });

const shownField = z.object({ value: z.string(), overridable: z.boolean() });

export const inputSourceSchema = z
  .object({
    name: z.string(),
    description: z.string().nullable(),
    allowed_spaces: z.object({ all_spaces: z.boolean(), specific_spaces: z.array(z.string()) }),
    details: z.object({
      type: z.literal('http'),
      url: z.string(),
      header_names: z.array(z.string()),
      timeout_seconds: z.number(),
      skip_tls_verification: z.boolean(),
      ...{ path: shownField, query: shownField, filter_pattern: shownField },
      ...{ json_path: shownField, display_json_path: shownField },
    }),
    version,
  })
  .meta({ id: 'InputSource' });

export function readInputSource(body: z.infer<typeof inputSourceBody>): SourceSettings {
  const { url, headers, path, query, json_path, display_json_path, filter_pattern } = body.details;
  const { specific_spaces: names, all_spaces: isForAll = names === undefined } = body.allowed_spaces ?? {};
  return {
    name: body.name,
    description: body.description ?? null,
    spaces: isForAll ? 'all' : (names ?? []),
    details: {
      origin: new URL(url).origin,
      headers,
      timeoutSeconds: body.details.timeout_seconds,
      skipsTlsCheck: body.details.skip_tls_verification,
      fields: { path, query, json_path, display_json_path, filter_pattern },
    },
  };
}

export function presentInputSource({
  spaces,
  details,
  ...source
}: SourceView): z.infer<typeof inputSourceSchema> {
  return {
    ...source,
    allowed_spaces: { all_spaces: spaces === 'all', specific_spaces: spaces === 'all' ? [] : spaces },
    details: {
      type: 'http',
      url: details.origin,
      header_names: Object.keys(details.headers),
      timeout_seconds: details.timeoutSeconds,
      skip_tls_verification: details.skipsTlsCheck,
      ...details.fields,
    },
  };
}
