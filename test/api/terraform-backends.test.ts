import { readdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { startBackend } from '../support/state-backend.ts';
import { terraform, terraformsInPass } from '../support/tools.ts';

const PATH = [...terraformsInPass.map(({ bin }) => bin), process.env.PATH].join(delimiter);
const server = await startTestServer({ env: { ...process.env, PATH } });

/** The resource is a file with the name that it is given. */
const main = (folder: string) => `
  variable "name" {}
  resource "terraform_data" "it" {
    input            = "${folder}/\${var.name}"
    triggers_replace = var.name
    provisioner "local-exec" { command = "touch \${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}"
    }
  }
  output "name" { value = var.name }`;
const backendAt = (address: string) => ({
  'module/backend.tf': `terraform {\n backend "http" { ${address && `address = "${address}"`} }\n}`,
});

async function setUp(kind: string, files: object, spec = {}) {
  const folder = await temporaryDirectory();
  const app = (more) =>
    blueprint({
      inputs: { name: {} },
      grains: {
        vm: {
          kind,
          spec: { source: { path: 'module' }, inputs: { name: '{{ .inputs.name }}' }, ...spec, ...more },
        },
      },
    });
  const space = await server.createSpace({
    'module/main.tf': main(folder),
    'blueprints/app.yaml': app({}),
    'blueprints/sharing.yaml': app({ 'shared-state': true }),
    ...files,
  });
  async function launch(name: string, blueprintName = 'app') {
    const environment = await space.launch(blueprintName, { name }, { environment_name: name });
    return { ...environment, errors: (await environment.settled()).state.errors };
  }
  async function update(environment, body: object) {
    await server.call('POST', `${environment.path}/update_v2`, body);
    return (await environment.settled()).state.errors;
  }
  const commit = async (environment, changes) =>
    update(environment, {
      grains: [{ path: 'vm', commit: await space.repository.commit(changes) }],
    });
  return { launch, update, commit, living: () => readdirSync(folder) };
}

async function expectEnded(environment) {
  const { computed_status, state } = await environment.end();
  expect(computed_status, JSON.stringify(state.errors)).toBe('Ended');
}

describe.each(terraformsInPass)('$kind', ({ kind }) => {
  test("a second launch on a module's own backend is refused while the first lives, and destroys nothing", async () => {
    const { launch, living } = await setUp(kind, backendAt((await startBackend()).url));
    const first = await launch('prod');
    const second = await launch('test');
    expect(second.errors).toMatchObject([
      { code: 'state_in_use', message: expect.stringContaining(`"prod" (${first.id})`) },
    ]);
    await expectEnded(second);
    expect(living()).toEqual(['prod']);

    await expectEnded(first);
    expect((await launch('third')).errors).toEqual([]);
    expect((await launch('fourth', 'sharing')).errors).toEqual([]);
  });

  test('an update that adds a backend changes nothing, and teardown finds the state', async () => {
    const { launch, commit, living } = await setUp(kind, {});
    const { url, held } = await startBackend();
    const environment = await launch('prod');
    expect(await commit(environment, backendAt(url))).toMatchObject([{ code: 'backend_changed' }]);
    await expectEnded(environment);
    expect([living(), held.size]).toEqual([[], 0]);
  });

  test('so does one that moves or removes it', async () => {
    const { url } = await startBackend();
    for (const [name, changes, code] of [
      ['moved', backendAt(`${url}/other`), 'backend_changed'],
      ['removed', { 'module/backend.tf': null }, 'backend_missing'],
    ] as const) {
      const { launch, commit, living } = await setUp(kind, backendAt(`${url}/${name}`));
      const environment = await launch(name);
      expect(await commit(environment, changes)).toMatchObject([{ code }]);
      await expectEnded(environment);
      expect(living()).toEqual([]);
    }
  });
});

describe.each([terraform])('$kind', ({ kind }) => {
  test('of two launches at the same moment, one gets the state', async () => {
    const { launch, living } = await setUp(kind, backendAt((await startBackend()).url));
    const both = await Promise.all([launch('one'), launch('two')]);
    expect(both.flatMap(({ errors }) => errors)).toMatchObject([{ code: 'state_in_use' }]);
    expect(living()).toHaveLength(1);
  });

  test.each([
    ['TF_CLI_ARGS_init', '-backend-config=address='],
    ['TF_HTTP_ADDRESS', ''],
  ])(
    'an input in the address, by %s, gives each its own state and moves only with it',
    async (variable, lead) => {
      const { url, held } = await startBackend();
      const spec = { 'env-vars': { [variable]: `${lead}${url}/{{ .inputs.name }}` } };
      const { launch, update, living } = await setUp(kind, backendAt(''), spec);
      const [one, two] = [await launch('one'), await launch('two')];
      expect(await update(one, { inputs: { name: 'two' } })).toMatchObject([{ code: 'backend_changed' }]);
      await expectEnded(one);
      expect(living()).toEqual(['two']);

      held.set('/three', held.get('/two')!);
      expect(await update(two, { inputs: { name: 'three' } })).toEqual([]);
      expect(living()).toEqual(['three']);
    },
  );

  test('an environment from before states were claimed keeps its state', async () => {
    const { launch, living } = await setUp(kind, backendAt((await startBackend()).url));
    const first = await launch('prod');
    await server.sql(
      `UPDATE grains SET state_keys = '{}', deployment = NULL WHERE environment_id = '${first.id}'`,
    );
    expect((await launch('test')).errors).toMatchObject([{ code: 'state_in_use' }]);
    await expectEnded(first);
    expect(living()).toEqual([]);
  });
});
