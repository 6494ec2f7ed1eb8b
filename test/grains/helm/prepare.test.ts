import { expect, test } from 'vitest';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { writeBlueprint } from '../../../src/catalog/asset-blueprint.ts';
import { discover } from '../../../src/grains/helm/discovery.ts';
import type { HelmJob } from '../../../src/grains/helm/job.ts';
import { checkReleaseName, defaultReleaseName } from '../../../src/grains/helm/release-name.ts';
import { writeValues } from '../../../src/grains/helm/values.ts';
import { kinds } from '../../../src/grains/kinds.ts';
import { problemOf } from '../../../src/problem.ts';
import { blueprint } from '../../support/client.ts';
import { prepareJob } from '../../support/kubernetes/grain.ts';

/** The input `x` is a Space Member's. */
function prepare(spec: object, x = '', sensitive = false) {
  const scope = { inputs: { x: { data: x, supplied: true, sensitive, fromMember: true as const } } };
  return prepareJob({
    kind: 'helm',
    spec: { source: { path: 'chart' }, ...spec },
    inputs: { x },
    scope,
  }) as HelmJob;
}

function refusalOf(spec: object, x?: string) {
  try {
    return prepare(spec, x);
  } catch (error) {
    return problemOf(error).code;
  }
}

test.for([
  ['invalid_release_name', { release: 'Web_1' }],
  ['invalid_value_path', { inputs: { 'a..b': 1 } }],
  ['invalid_value_path', { inputs: { 'a[1000]': 1 } }],
  ['invalid_value_path', { inputs: [{ a: 1 }, { 'a.b': 2 }] }],
  ['invalid_env_var', { 'env-vars': { HELM_DRIVER: 'memory' } }],
  ['invalid_arguments', { 'command-arguments': '--wait -n other' }],
  ['invalid_arguments', { 'command-arguments': '--kube-context=other' }],
  ['invalid_arguments', { 'command-arguments': '--dry-run' }],
  ['invalid_arguments', { 'command-arguments': '--version {{ .inputs.x }} --wait' }, ''],
  ['unsafe_value', { 'command-arguments': '{{ .inputs.x }}' }, '--take-ownership'],
  ['unsafe_value', { 'command-arguments': '--timeout {{ .inputs.x }}' }, '--take-ownership'],
  ['unsafe_value', { 'command-arguments': '-f {{ .inputs.x }}' }, 'other.yaml'],
  ['unsafe_value', { 'command-arguments': '--set {{ .inputs.x }}' }, 'image=other'],
  ['unsafe_source', { source: { path: 'oci://{{ .inputs.x }}/app' } }, 'registry.example.com'],
  ['invalid_chart_source', { source: { store: 'https://me:pw@charts.example.com', path: 'app' } }],
] as [string, object, string?][])('%s refuses %j', ([code, spec, x]) => {
  expect(refusalOf(spec, x)).toBe(code);
});

test('a chart repository is not taken for a git repository that the space must have', () => {
  const spec = {
    source: { store: 'https://charts.example.com', path: 'app' },
    'values-files': [{ source: { store: 'settings', path: 'app.yaml' } }],
  };
  const { mentions } = readBlueprint(blueprint({ grains: { it: { kind: 'helm', spec } } }), kinds);
  expect(mentions).toMatchObject([{ type: 'repository', name: 'settings' }]);
});

test('a secret number stays off the command line, and keeps its digits', () => {
  const valuesFor = (x: string) =>
    prepare({ inputs: { pin: '{{ .inputs.x }}', size: 3 } }, x, true).install?.values;
  expect(valuesFor('1234')?.integers).toEqual(['size=3']);
  expect(writeValues(valuesFor('1234')?.tree ?? {})).toBe('{"pin":1234,"size":3}\n');
  expect(writeValues(valuesFor('12345678')?.tree ?? {})).toBe('{"pin":"12345678","size":3}\n');
});

test('a map keeps its types, and a later input replaces what it covers', () => {
  const { values } = prepare({ inputs: [{ 'a.b': 1 }, { a: { tag: '3' } }, { 'a.c': '4' }] }).install ?? {};
  expect([writeValues(values?.tree ?? {}), values?.integers]).toEqual([
    '{"a":{"tag":"3","c":4}}\n',
    ['a.c=4'],
  ]);
});

test('every grain gets a valid release name of its own', () => {
  const grains = ['web', 'Web', 'app/web', 'app-web', '1st', 'ü', 'x'.repeat(80), 'x'.repeat(81)];
  const names = grains.map((stateName) =>
    checkReleaseName(defaultReleaseName({ environmentId: 'e12345678901', stateName })),
  );
  expect(names[0]).toBe('web-e12345678901');
  expect(new Set(names.filter((name) => /^[a-z]/.test(name))).size).toBe(grains.length);
});

test('discovery finds charts, but no library or subchart, and makes inputs of their simple values', async () => {
  const files: Record<string, string> = {
    'web/Chart.yaml': 'name: web\ndependencies: [{ name: db }, { name: cache }]',
    'web/values.yaml':
      'replicas: 2\ndebug: no\nimage: { name: nginx, tag: "3" }\npassword: hunter2\nhosts: [a]',
    'web/charts/db/Chart.yaml': 'name: db',
    'charts/plain/Chart.yaml': 'name: plain',
    'common/Chart.yaml': 'name: common\ntype: library',
    'broken/Chart.yaml': '{',
  };
  async function* read(paths: Iterable<string>) {
    for (const path of paths)
      if (path in files) yield await Promise.resolve({ path, text: files[path] ?? '' });
  }
  const assets = [];
  for await (const asset of discover({ paths: new Set(Object.keys(files)), read })) assets.push(asset);
  expect(assets.map(({ path }) => path)).toEqual(['web', 'charts/plain']);
  expect(assets[0]?.inputs.map(({ name, fallback }) => [name, fallback])).toEqual([
    ['replicas', { default: 2 }],
    ['debug', { default: false }],
    ['password', 'unset'],
    ['image.name', { default: 'nginx' }],
    ['image.tag', 'unset'],
  ]);
  const texts = assets.map((asset) => writeBlueprint('helm', asset));
  expect(
    texts
      .map((text) => readBlueprint(text, kinds))
      .flatMap(({ errors, warnings }) => [...errors, ...warnings]),
  ).toEqual([]);
  expect(texts.map((text) => text.includes('--dependency-update'))).toEqual([true, false]);
  expect(texts[0]).not.toContain('hunter2');
});
