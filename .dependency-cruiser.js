// The import rules, which `npm run lint` checks. Types count as imports. docs/architecture.md explains the folders.

/** A folder imports only from those after it, so no cycle crosses folders. */
const LAYERS = [
  ...[
    'portal',
    'cli',
    'server',
    'api',
    'environment-files',
    'redaction',
    'runs',
    'webhooks',
    'workflows',
    'environments',
    'agents',
    'policies',
    'inputs',
    'catalog',
  ],
  ...['access', 'db', 'agent', 'grains', 'masking', 'protocol', 'blueprint', 'client'],
];
const WITHIN_ENVIRONMENTS = ['commands', 'views', 'engine', 'planning', 'store', 'model'];

/**
 * @param {string} parent
 * @param {string[]} folders
 */
function oneWay(parent, folders) {
  return [...folders, ''].slice(1).map((folder, index) => ({
    name: 'imports-point-one-way',
    severity: 'error',
    // The files beside the folders come last.
    from: { path: folder === '' ? `^${parent}/[^/]+$` : `^${parent}/${folder}/` },
    to: { path: `^${parent}/(${folders.slice(0, index + 1).join('|')})/` },
  }));
}

export default {
  forbidden: [
    ...oneWay('src', LAYERS),
    ...oneWay('src/environments', WITHIN_ENVIRONMENTS),
    {
      name: 'folder-has-a-layer',
      severity: 'error',
      from: {},
      to: { path: '^src/[^/]+/', pathNot: `^src/(${LAYERS.join('|')})/` },
    },
    {
      name: 'agent-speaks-only-the-protocol',
      severity: 'error',
      from: { path: '^src/agent/' },
      to: { path: '^src/(db|catalog|environments)/', reachable: true },
    },
    {
      name: 'only-the-server-starts-an-agent',
      severity: 'error',
      from: { path: '^src/', pathNot: '^src/(agent|server|cli)/' },
      to: { path: '^src/agent/' },
    },
    {
      name: 'browser-code-imports-only-the-client',
      severity: 'error',
      from: { path: '^src/(portal|client)/' },
      to: { path: '^src/', pathNot: '^src/(portal|client)/' },
    },
    {
      name: 'kinds-share-only-the-shared-folders',
      severity: 'error',
      // Terragrunt is the Terraform kind with another way to start the program.
      from: { path: '^src/grains/([^/]+)/', pathNot: '^src/grains/terragrunt/' },
      to: { path: '^src/grains/[^/]+/', pathNot: '^src/grains/($1|sdk|ssh|cluster|installs)/' },
    },
    {
      name: 'blueprint-does-no-io',
      severity: 'error',
      from: { path: '^src/blueprint/' },
      to: { path: '^(node:)?(fs|child_process|net|https?)(/|$)|^node_modules/execa/' },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: 'node_modules|/generated/' } },
};
