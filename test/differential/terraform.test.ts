import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/json-text.ts';
import { blueprint } from '../support/client.ts';
import { startGitServer } from '../support/git-server.ts';
import { createRepository, type Files } from '../support/git.ts';
import { temporaryFolder } from '../support/grain.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { terraformsInPass } from '../support/tools.ts';

const NAMING =
  'variable "name" {}\nresource "terraform_data" "it" { input = "${var.name}-made" }\noutput "made" { value = terraform_data.it.output }\n';
const using = (source: string) =>
  `module "m" {\n source = "${source}"\n name = "web"\n}\noutput "made" { value = module.m.made }\n`;

describe.each(terraformsInPass)('$kind', ({ kind, program, bin }) => {
  let server: TestServer;
  beforeAll(async () => {
    server = await startTestServer({
      env: { ...process.env, PATH: [bin, process.env.PATH].join(delimiter) },
    });
  });

  async function deploy(files: Files, spec: object = {}, credential?: object) {
    const it = {
      kind,
      spec: { source: { path: 'live' }, ...spec, ...(credential && { authentication: ['login'] }) },
    };
    const outputs = { all: { value: '{{ .grains.it.outputs }}' } };
    const space = await server.createSpace({
      ...files,
      'blueprints/it.yaml': blueprint({ grains: { it }, outputs }),
    });
    if (credential)
      await server.call('POST', `${space.path}/settings/credentialstore`, { name: 'login', ...credential });
    const environment = await space.launch('it');
    const { computed_status: status } = await environment.settled();
    const { text } = await server.request('GET', `${environment.path}/outputs`);
    return {
      status,
      log: await environment.log('it'),
      outputs: parseJson(text).all,
      origin: space.repository.path,
    };
  }

  async function applyByHand(origin: string, args: string[] = []) {
    const clone = await temporaryFolder();
    await execa('git', ['clone', origin, clone]);
    const run = (...words: string[]) =>
      execa(join(bin, program), words, { cwd: join(clone, 'live'), env: { CHECKPOINT_DISABLE: '1' } });
    await run('init');
    await run('apply', '-auto-approve', ...args);
    const listed = Object.entries(parseJson((await run('output', '-json')).stdout));
    return Object.fromEntries(listed.map(([name, { value }]) => [name, value]));
  }

  test('local modules, variable files and values as -var takes them give the outputs of a run by hand', async () => {
    const inputs = {
      id: '123456789012345678',
      tags: '{team = "ops", "a b" = "{x}"}',
      zones: '["a", "b",]',
      text: '{not = "a map"}',
    };
    const types = {
      id: 'number',
      tags: 'map(string)',
      zones: 'list(string)',
      text: 'string',
      size: 'string',
      region: 'string',
    };
    const declared = Object.entries(types).map(
      ([name, type]) => `variable "${name}" { type = ${type} }\noutput "${name}" { value = var.${name} }\n`,
    );
    const files = {
      'modules/naming/main.tf': NAMING,
      'live/main.tf': using('../modules/naming') + declared.join(''),
      'live/terraform.tfvars': 'size = "small"\nregion = "north"\n',
      'vars/large.tfvars': 'size = "large"\n',
    };
    const { outputs, origin, log } = await deploy(files, {
      inputs,
      'tfvars-files': [{ source: { path: 'vars/large.tfvars' } }],
    });
    const args = [
      '-var-file=../vars/large.tfvars',
      ...Object.entries(inputs).map(([name, value]) => `-var=${name}=${value}`),
    ];
    expect(outputs, log).toEqual(await applyByHand(origin, args));
    expect(stringifyJson(outputs)).toContain('"id":123456789012345678');
  });

  test('a git module gives the outputs of a run by hand', async () => {
    const { url } = await startGitServer({ naming: await createRepository({ 'inner/main.tf': NAMING }) });
    const { outputs, origin, log } = await deploy({
      'live/main.tf': using(`git::${url}/team/naming.git//inner?ref=main`),
    });
    expect([outputs, await applyByHand(origin)], log).toEqual([{ made: 'web-made' }, { made: 'web-made' }]);
  });

  test('an ssh credential fetches a git module', async () => {
    const key = await makeKey();
    const [{ port }, { path }] = await Promise.all([
      startSshd('git', key),
      createRepository({ 'main.tf': NAMING }),
    ]);
    const credential = { cloud_type: 'ssh', credential_data: { private_key: key.privateKey } };
    const { outputs, log } = await deploy(
      { 'live/main.tf': using(`git::ssh://deploy@127.0.0.1:${port}${path}`) },
      {},
      credential,
    );
    expect(outputs, log).toEqual({ made: 'web-made' });
  });

  test('a sourceControl credential fetches a git module from its own host, and from no other', async () => {
    const naming = await createRepository({ 'main.tf': NAMING });
    const [own, other] = [
      await startGitServer({ naming }, 'the-token'),
      await startGitServer({ naming }, 'the-token'),
    ];
    const credential = {
      cloud_type: 'sourceControl',
      cloud_identifier: own.url,
      credential_data: { token: 'the-token' },
    };
    const from = ({ url }: typeof own) =>
      deploy({ 'live/main.tf': using(`git::${url}/team/naming.git`) }, {}, credential);
    expect((await from(own)).outputs).toEqual({ made: 'web-made' });
    expect([(await from(other)).status, other.logins.size]).toEqual(['Active With Error', 0]);
  });

  test("a null output is null, the author's quotes are JSON's, and text that is no single map sets no other variable", async () => {
    const main =
      'variable "text" { type = string }\noutput "text" { value = var.text }\noutput "id" { value = null }\n';
    const { outputs } = await deploy(
      { 'live/main.tf': main },
      { inputs: { text: '"my value"' }, outputs: ['id'] },
    );
    expect(outputs).toEqual({ id: null, text: 'my value' });
    const two = 'variable "tags" { type = map(string) }\nvariable "admin" { default = false }\n';
    expect((await deploy({ 'live/main.tf': two }, { inputs: { tags: '{}\nadmin = {}' } })).status).toBe(
      'Active With Error',
    );
  });
});
