import { z } from 'zod';
import { entriesSchema, textSchema, writtenAs } from './fields.ts';
import type { KindSyntax } from './kind-syntax.ts';
import { IGNORED_METADATA_KEYS, IGNORED_ROOT_KEYS, SPEC_VERSIONS } from './reading/read-document.ts';
import { FLAGS_THAT_ARE_OFF, IGNORED_AGENT_KEYS, IGNORED_GRAIN_KEYS } from './reading/read-grain.ts';
import { FORM_KEYS, OLDER_TYPES, TYPES } from './reading/read-input.ts';
import { POD_KEYS } from './reading/read-placement.ts';
import { sharedSpecSchema } from './shared-spec.ts';
import { WORKFLOW_EVENTS, WORKFLOW_SCOPES } from './workflow.ts';

type Schema = z.core.JSONSchema.BaseSchema;

const any = z.unknown().optional();
const text = textSchema.optional();
const texts = z.union([textSchema, z.array(textSchema)]).optional();
const flag = z.union([z.boolean(), z.enum(['true', 'false', 'yes', 'no', 'on', 'off'])]).optional();
const anyOfKeys = (keys: string[]): z.ZodRawShape => Object.fromEntries(keys.map((key) => [key, any]));

const agent = z
  .union([
    textSchema,
    z.strictObject({
      name: text,
      'compute-service': text,
      ...anyOfKeys(['kubernetes', ...POD_KEYS, ...IGNORED_AGENT_KEYS]),
    }),
  ])
  .optional();

const labels = z.union([z.array(z.union([textSchema, z.looseObject({})])), z.looseObject({})]).optional();

/** In `spec` or beside it. */
const shared = {
  ...sharedSpecSchema.shape,
  'env-labels': z.strictObject({ 'on-success': labels, 'on-failure': labels }).optional(),
  ...anyOfKeys([
    ...IGNORED_GRAIN_KEYS,
    ...FLAGS_THAT_ARE_OFF,
    'service-account',
    'condition',
    'tf-version',
    'on-destroy',
    'on_destroy',
    'actions',
  ]),
};

/** In every kind's `spec`. */
const common = {
  ...shared,
  agent,
  image: text,
  outputs: texts,
  host: agent,
  env_vars: entriesSchema,
  workspace_directories: any,
  'opentofuvars-files': any,
};

const input = z.strictObject({
  ...anyOfKeys(FORM_KEYS),
  type: z.enum([...TYPES, ...OLDER_TYPES.keys()]).optional(),
  description: text,
  default: any,
  optional: flag,
  'allowed-values': texts,
  pattern: text,
  min: text,
  max: text,
  'validation-description': text,
  sensitive: flag,
  style: text,
  'display-style': text,
  'parameter-name': text,
});

/** In an action of any kind. */
const action = z.object({
  description: text,
  parameters: z.record(z.string(), input).optional(),
  schedule: text,
  timezone: text,
  timeout: text,
});

const output = z.strictObject({
  value: z.unknown(),
  kind: text,
  quick: flag,
  sensitive: flag,
  description: text,
});

const event = z.enum([...WORKFLOW_EVENTS, ...WORKFLOW_EVENTS.map((name) => name.toLowerCase())]);
const trigger = z.union([
  z.strictObject({ type: z.literal('manual'), groups: texts }),
  z.strictObject({ type: z.literal('cron'), cron: textSchema, overridable: flag }),
  z.strictObject({ type: z.literal('event'), event: z.union([event, z.array(event)]) }),
]);

const workflow = z.strictObject({
  scope: z.enum(WORKFLOW_SCOPES),
  triggers: z.array(trigger).optional(),
  'labels-selector': text,
  'resource-types': texts,
  'label-selector': texts,
  timeout: text,
});

const textMap = z.record(z.string(), textSchema).optional();

const environment = z.strictObject({
  environment_name: textSchema,
  state: z.enum(['active', 'inactive']),
  owner_email: textSchema,
  description: text,
  spaces: texts,
  tags: textMap,
  labels: textMap,
  env_references_values: textMap,
  collaborators: z
    .strictObject({
      collaborators_emails: texts,
      collaborators_groups: texts,
      read_only_emails: texts,
      read_only_groups: texts,
      all_space_members: flag,
    })
    .optional(),
  duration: text,
  auto_approve: flag,
  blueprint_commit: text,
});

/** The JSON Schema of a blueprint file. It knows shapes only: templates and the graph take the reader. */
export function createEditorSchema(kinds: ReadonlyMap<string, KindSyntax>): Schema {
  const grain = z.strictObject({
    ...shared,
    kind: z.enum([...kinds.keys()]),
    'depends-on': texts,
    depends_on: texts,
    spec: z.looseObject(common),
  });
  const allOf = [...kinds].map(([name, { schema }]) => ({
    if: { properties: { kind: { const: name } }, required: ['kind'] },
    then: { properties: { spec: describeSpec(schema) } },
  }));
  const blueprint = z.strictObject({
    spec_version: z.literal([2, ...SPEC_VERSIONS]).optional(),
    description: text,
    metadata: z
      .strictObject({
        'display-name': text,
        ...anyOfKeys(['icon', 'blueprint-labels', ...IGNORED_METADATA_KEYS]),
      })
      .optional(),
    labels,
    env_references: z.record(z.string(), z.strictObject({ 'labels-selector': text })).optional(),
    workflow: workflow.optional(),
    environment: environment.optional(),
    inputs: z.record(z.string(), input).optional(),
    outputs: z.record(z.string(), output).optional(),
    grains: z.record(z.string(), grain.meta({ allOf })).meta({ minProperties: 1 }),
    ...anyOfKeys(['customization', 'instructions', ...IGNORED_ROOT_KEYS]),
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Grainyard blueprint',
    ...convert(blueprint),
  };
}

function describeSpec(schema: z.ZodType): Schema {
  const own = convert(schema);
  const { additionalProperties: ofAction } = (own.properties?.actions ?? {}) as Schema;
  if (typeof ofAction === 'object')
    ofAction.properties = { ...convert(action).properties, ...ofAction.properties };
  const allowed = Object.fromEntries(Object.keys(common).map((key) => [key, true]));
  // A kind's own `agent` is only the part that it reads.
  return { ...own, properties: { ...allowed, ...own.properties, agent: true } };
}

function convert(schema: z.core.$ZodType): Schema {
  const converted: Schema = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const written = writtenAs.get(zodSchema);
      if (written) Object.assign(jsonSchema, convert(written));
      allowNull(jsonSchema);
    },
  });
  delete converted.$schema;
  return converted;
}

/** A key with no value counts as absent. */
function allowNull(schema: { type?: unknown; anyOf?: Schema[]; enum?: unknown; const?: unknown }): void {
  const types = schema.anyOf?.map((option) => (Object.keys(option).length === 1 ? option.type : undefined));
  if (types?.every((type) => type !== undefined)) {
    delete schema.anyOf;
    schema.type = [...new Set(types.flat())];
  }
  if (schema.type !== undefined && schema.enum === undefined && schema.const === undefined)
    schema.type = [...new Set([schema.type, 'null'].flat())];
}
