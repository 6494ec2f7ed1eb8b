export interface SealedColumn {
  table: string;
  column: string;
  purpose: string;
}

/** The purpose that each column is sealed for, by table. A test holds this to the schema. */
const PURPOSES = {
  parameters: { value: 'parameter' },
  credentials: { secret: 'credential' },
  repositories: { access_token: 'repositoryToken' },
  environments: {
    request_digest: 'requestDigest',
    blueprint_text: 'blueprintText',
    declarations: 'declarations',
    inputs: 'inputs',
    outputs: 'outputs',
    secrets: 'secrets',
  },
  grains: {
    definition: 'definition',
    scope: 'scope',
    shown: 'shown',
    result: 'result',
    fingerprint: 'fingerprint',
    deployment: 'deployment',
  },
  runs: { spec: 'spec', plan: 'plan' },
  states: { data: 'state' },
  webhooks: { target: 'target' },
  deliveries: { notice: 'notice' },
};

export const SEALED_COLUMNS: SealedColumn[] = Object.entries(PURPOSES).flatMap(([table, columns]) =>
  Object.entries(columns).map(([column, purpose]) => ({ table, column, purpose })),
);
