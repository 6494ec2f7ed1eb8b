import fc from 'fast-check';
import { expect, test } from 'vitest';
import { discover } from '../../../src/grains/kubernetes/discovery.ts';
import { readManifests } from '../../../src/grains/kubernetes/manifests.ts';
import { substitute } from '../../../src/grains/kubernetes/substitute.ts';
import { stringifyJson } from '../../../src/json-text.ts';
import { createWorkspace, type Tree } from '../../support/grain.ts';

const read = (text: string, variables = {}) =>
  [...substitute(text, 'a.yaml', variables)].map(({ data }) => data);
const map = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\n`;

async function readFiles(files: Tree, path = 'k8s') {
  const { workspace } = await createWorkspace({ files });
  const job = { cluster: {}, env: {}, scripts: [], sources: [{ path }] };
  return readManifests(job, workspace).finally(workspace.close);
}

test('any text comes back unchanged, in every style of YAML', () => {
  const manifest = `# $v\ndata:\n  plain: $v\n  single: '$v'\n  double: "<\${v}>"\n  block: |-\n    $v\nargs: [\${v}, b]\n`;
  const tricky = fc.constantFrom(
    '\n---\n',
    ': ',
    ' #',
    '"',
    "'",
    '\\',
    '$v',
    '$&',
    '&a',
    '*a',
    '- ',
    '{',
    '1',
    'true',
    '\r',
  );
  const text = fc.array(fc.oneof(tricky, fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, (v) => {
      expect(read(manifest, { v })).toEqual([
        { data: { plain: v, single: v, double: `<${v}>`, block: v }, args: [v, 'b'] },
      ]);
    }),
    { seed: 20, numRuns: 500 },
  );
});

test('a variable without quotes may be a number or a boolean, except where Kubernetes takes text', () => {
  const manifest =
    'replicas: $n\nquoted: "$n"\npaused: $b\nversion: $v\nenv: [{ name: N, value: $n }]\nother: $nn $(n)';
  expect(read(manifest, { n: '3', b: 'true', v: '1.10' })).toEqual([
    {
      replicas: 3,
      quoted: '3',
      paused: true,
      version: '1.10',
      env: [{ name: false, value: '3' }],
      other: '$nn $(n)',
    },
  ]);
});

test.each([
  ['spec: { $v: true }', 'name of a field in "spec"'],
  ['kind: $v', 'as its "kind"'],
  ['labels: { app: a, $v: b }', 'a key of "labels" twice'],
])('a variable cannot shape %s', (manifest, words) => {
  expect(() => read(manifest, { v: 'app' })).toThrow(words);
});

test('plain values mean what they mean to kubectl', () => {
  const manifest =
    'a: &a { x: 0644 }\nb: { <<: *a, z: ~ }\nc: [on, ., e5, 1:30, 2030-01-01, 1e3, 0x1F, !!str 1, 9223372036854775807]';
  expect(stringifyJson(read(manifest))).toBe(
    '[{"a":{"x":420},"b":{"x":420,"z":null},"c":[true,".","e5","1:30","2030-01-01",1000,31,"1",9223372036854775807]}]',
  );
});

test("a folder's files are read in order, however they were saved", async () => {
  const item = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c', uid: 'exported' }, status: {} };
  const objects = await readFiles({
    'k8s/2.json': JSON.stringify({ kind: 'List', items: [item] }, null, '\t'),
    'k8s/1.yml': `\uFEFF---\n${map('a')}---\n# nothing\n---\n${map('b')}`.replaceAll('\n', '\r\n'),
    'k8s/README.md': 'prose',
    'k8s/deeper/d.yaml': map('d'),
  });
  expect(objects.map(({ metadata }) => metadata)).toEqual([{ name: 'a' }, { name: 'b' }, { name: 'c' }]);
});

test.each<[Tree, string]>([
  [{ 'k8s/a.yaml': `${map('a')}---\na: [` }, 'k8s/a.yaml, line 5: the manifest is not valid YAML'],
  [{ 'k8s/a.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: { generateName: a }' }, 'no valid "metadata.name"'],
  [{ 'k8s/a.yaml': '# empty' }, 'no Kubernetes object in "k8s"'],
  [{ 'k8s/kustomization.yaml': 'resources: []' }, 'is for Kustomize'],
  [{ other: '' }, 'no file "k8s"'],
])('%j is refused', async (files, words) => {
  await expect(readFiles(files)).rejects.toThrow(words);
});

test('discovery finds folders and lone files of manifests, and leaves charts and kustomizations', async () => {
  const files: Record<string, string> = {
    ...{ 'web/a.yaml': map('a'), 'web/b.yml': map('b'), 'mixed/a.yaml': map('a'), 'mixed/vars.yml': 'a: 1' },
    ...{
      'chart/Chart.yaml': 'apiVersion: v2',
      'chart/templates/a.yaml': map('a'),
      '.hidden/a.yaml': map('a'),
    },
    ...{ 'base/kustomization.yaml': '', 'base/a.yaml': map('a'), 'broken/a.yaml': 'apiVersion: [' },
  };
  async function* readAll(paths: Iterable<string>) {
    for (const path of paths) yield await Promise.resolve({ path, text: files[path] });
  }
  const paths: string[] = [];
  for await (const { path } of discover({ paths: new Set(Object.keys(files)), read: readAll }))
    paths.push(path);
  expect(paths).toEqual(['web', 'mixed/a.yaml']);
});
