import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { awsVariables } from '../../../src/agent/aws-variables.ts';
import { patchSecret, readSecret } from '../../../src/api/wire/credential-data.ts';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { writeBlueprint } from '../../../src/catalog/asset-blueprint.ts';
import { nameStack } from '../../../src/grains/cloudformation/record.ts';
import { awsTags } from '../../../src/grains/sdk/aws-tags.ts';
import { packageTemplate } from '../../../src/grains/cloudformation/template.ts';
import { kinds } from '../../../src/grains/kinds.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { TEMPLATE } from '../../support/moto.ts';
import { kind, prepareGrain } from './setup.ts';

const x = '{{ .inputs.x }}';

test.each([
  [{ 'env-vars': { AWS_ENDPOINT_URL: x } }, 'http://127.0.0.1:1', 'how AWS is reached'],
  [{ 'env-vars': { https_proxy: x } }, 'http://127.0.0.1:1', 'how AWS is reached'],
  [{ 'env-vars': { _: x } }, { AWS_PROFILE: 'other' }, 'how AWS is reached'],
  [{ region: x }, 'eu-west-1.example.invalid/', 'name of an AWS region'],
  [{ 'template-storage': { 'bucket-name': x } }, 'theirs', 'where the template is stored'],
  [{ source: { path: `https://${x}.s3.amazonaws.com/a.yaml` } }, 'theirs', 'file name'],
  [{ source: { path: `https://ours.s3.amazonaws.com/a/${x}` } }, '../b.yaml', 'file name'],
  [{ source: { path: x } }, 'https://theirs.s3.amazonaws.com/a.yaml', 'cannot come whole'],
  [{ 'stack-name-prefix': x }, '1 a', 'cannot start the name'],
  [{ inputs: { Ids: x } }, ['a,b'], 'holds a comma'],
  [{ inputs: { Word: x } }, '{{resolve:ssm:other}}', 'dynamic reference'],
])('%j refuses %j from a Space Member', (spec, value, message) => {
  expect(() => prepareGrain(spec, { x: value })).toThrow(message);
});

test('inputs become text, a URL in S3 is not pinned, and only settings of the SDK are passed on', () => {
  const spec = {
    source: { path: `https://ours.s3.eu-west-1.amazonaws.com/a/${x}.yaml` },
    inputs: { Ids: ['a', 2], On: true, Unset: null, Word: x },
    'env-vars': { AWS_ACCESS_KEY_ID: x, NODE_OPTIONS: x },
  };
  const { job, sources } = prepareGrain(spec, { x: 'b' });
  expect([sources, job.env, job.stack.template.url, Object.fromEntries(job.stack.parameters)]).toEqual([
    [],
    { AWS_ACCESS_KEY_ID: 'b' },
    'https://ours.s3.eu-west-1.amazonaws.com/a/b.yaml',
    { Ids: 'a,2', On: 'true', Word: 'b' },
  ]);
});

test('every grain of every environment has a valid name of its own', () => {
  const names = ['e1', 'e2'].flatMap((environmentId) =>
    ['a b', 'a/b', 'é'.repeat(200)].map((stateName) =>
      nameStack('p'.repeat(60), { environmentId, stateName }),
    ),
  );
  expect(new Set(names).size).toBe(6);
  for (const name of names) expect(name).toMatch(/^[a-z][a-z\d-]{0,119}$/);
});

test("tags are fitted to AWS's rules", () => {
  const { tags, warnings } = awsTags(new Map(Object.entries({ a: 'x (1)', 'aws:b': 'x', c: '', d: 'é@x' })));
  expect(Object.fromEntries(tags)).toEqual({ a: 'x _1_', d: 'é@x' });
  expect(warnings).toMatchObject([{ message: expect.stringContaining('"a", "aws:b".') }]);
});

async function pack(content: string | Buffer, storage?: Parameters<typeof packageTemplate>[1]) {
  const root = await temporaryFolder();
  await writeFile(join(root, 'stack.yaml'), content);
  return packageTemplate({ root, path: 'stack.yaml' }, storage);
}

test('a template reads the same in UTF-16 with CRLF, and names its secret parameters', async () => {
  const text = TEMPLATE.replace('Type: String }', 'Type: String, NoEcho: true }');
  expect(await pack(Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'))).toEqual({
    template: { TemplateBody: text },
    uploads: [],
    secretNames: ['Word'],
  });
});

test('a template that CloudFormation could not take is refused', async () => {
  const nesting = (TemplateURL: string) =>
    JSON.stringify(
      { Resources: { A: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL } } } },
      null,
      '\t',
    );
  const storage = { bucket: 'ours', region: 'eu-west-1', keyPrefix: '' };
  await expect(pack('#'.repeat(51_201))).rejects.toThrow('only from S3');
  await expect(pack(nesting('a.yaml'))).rejects.toThrow('only from S3');
  await expect(pack('#'.repeat(2 ** 20 + 1), storage)).rejects.toThrow('1 MiB');
  await expect(pack(nesting('./stack.yaml'), storage)).rejects.toThrow('nested in itself');
  await expect(pack(nesting('../a.yaml'), storage)).rejects.toThrow('no file');
});

test('discovery makes a faultless blueprint of each template, and keeps secret defaults out', async () => {
  const more =
    '  Size: { Type: Number, Default: 010 }\n  Pin2: { Type: String, NoEcho: true, Default: hidden }\nResources:';
  const files = {
    'a/stack.yaml': TEMPLATE.replace('Resources:', more),
    'b.yaml': 'Resources: "::"',
    'c.json': '{ Resources ::',
  };
  async function* read(paths: Iterable<string>) {
    for (const path of paths) yield await Promise.resolve({ path, text: files[path] });
  }
  const texts: string[] = [];
  for await (const asset of kind.discover?.({ paths: new Set(Object.keys(files)), read }) ?? []) {
    expect(asset.inputs.map(({ fallback }) => fallback)).toEqual(['required', { default: '010' }, 'unset']);
    texts.push(writeBlueprint('cloudformation', asset));
  }
  expect(texts).toEqual([expect.stringMatching(/region: .*aws_region/)]);
  expect(readBlueprint(texts[0], kinds)).toMatchObject({ errors: [], warnings: [] });
});

test('a role without keys is assumed with the identity that the agent passes on, and with no other', async () => {
  const role_arn = 'arn:aws:iam::210987654321:role/deploy';
  const role = patchSecret(readSecret('aws', { role_arn, key: 'a', secret: 'b' }), {
    key: null,
    secret: null,
  });
  const folder = join(await temporaryFolder(), 'credential');
  await expect(awsVariables(role, folder, {})).rejects.toThrow('no identity');
  const variables = await awsVariables(role, folder, {
    AWS_ROLE_ARN: 'pod',
    AWS_WEB_IDENTITY_TOKEN_FILE: '/token',
  });
  expect(variables).toMatchObject({ AWS_PROFILE: 'grainyard', AWS_WEB_IDENTITY_TOKEN_FILE: '' });
  expect(await readFile(variables.AWS_CONFIG_FILE, 'utf8')).toMatch(
    /role\/deploy[^]*source\]\nrole_arn = pod\n/,
  );
  expect(() => readSecret('aws', { role_arn, external_id: 'a\nb = c' })).toThrow('line break');
});
