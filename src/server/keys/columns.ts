export interface SealedColumn {
  table: string;
  column: string;
  purpose: string;
}

/** The purpose that each column is sealed for, by table. A test holds this to the schema. */
const PURPOSES = {
  remembered_results: { data: 'rememberedResult' },
  sso_settings: { client_secret: 'clientSecret' },
  parameters: { value: 'parameter' },
  input_sources: { details: 'inputSource' },
  uploads: { files: 'uploadedNames', archive: 'uploadedFiles' },
  credentials: { secret: 'credential' },
  repositories: { access_token: 'repositoryToken', push_secret: 'pushSecret' },
  environments: {
    request_digest: 'requestDigest',
    outputs: 'outputs',
    secrets: 'secrets',
  },
  workflow_runs: { bound: 'bound' },
  revisions: {
    blueprint_text: 'blueprintText',
    declarations: 'declarations',
    inputs: 'inputs',
    env_references: 'references',
  },
  revision_grains: { definition: 'definition' },
  pins: { secret_origin: 'origin' },
  large_values: { data: 'largeValue' },
  operations: { request: 'request', parameters: 'parameters', request_digest: 'requestDigest' },
  operation_steps: {
    findings: 'findings',
    rendered_scope: 'scope',
    scope: 'scope',
    shown: 'shown',
    result: 'result',
    fingerprint: 'fingerprint',
  },
  attachments: { settings: 'attachment' },
  watches: { noticed: 'noticed' },
  events: { outputs: 'outputs' },
  grains: {
    scope: 'scope',
    shown: 'shown',
    result: 'result',
    fingerprint: 'fingerprint',
    deployment: 'deployment',
    resources: 'resources',
  },
  runs: { spec: 'spec', plan: 'plan' },
  states: { data: 'state' },
  webhooks: { target: 'target' },
  deliveries: { notice: 'notice' },
};

export const SEALED_COLUMNS: SealedColumn[] = Object.entries(PURPOSES).flatMap(([table, columns]) =>
  Object.entries(columns).map(([column, purpose]) => ({ table, column, purpose })),
);
