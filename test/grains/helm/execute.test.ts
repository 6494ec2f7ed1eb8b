import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import type { NamedCredential } from '../../../src/protocol/credentials.ts';
import { chanceOf } from '../../faults/chance.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { startCluster } from '../../support/kubernetes/cluster.ts';
import { type ClusterGrain, createClusterGrain } from '../../support/kubernetes/grain.ts';
import { helmsInPass } from '../../support/tools.ts';
import { expectFormerClustersCleared } from '../cluster/moves.ts';
import { startChartServer } from './chart-server.ts';
import { chartFiles } from './chart.ts';

const started = await startCluster();
const bin = helmsInPass[0]?.bin ?? '';
const cluster = { ...started, bin: [bin, started.bin].join(delimiter) };
const source = { path: 'chart' };

const create = (spec: object = {}, grain: Partial<ClusterGrain> = {}) =>
  createClusterGrain(cluster, { kind: 'helm', files: chartFiles(), spec: { source, ...spec }, ...grain });
const withSpec = (spec: object) => ({ spec: { source, ...spec } });
const configMaps = (namespace: string) => `/api/v1/namespaces/${namespace}/configmaps`;
const dataOf = async (namespace: string, name: string) =>
  (await cluster.call('GET', `${configMaps(namespace)}/${name}`)).data;
const valuesOf = async (namespace: string, name: string) =>
  JSON.parse(Buffer.from((await dataOf(namespace, name)).values, 'base64').toString());
const summaries = ({ changes = [] }: { changes?: { target: string; summary: string }[] }) =>
  changes.map(({ target, summary }) => `${summary} ${target}`);

async function namesIn(namespace: string): Promise<string[]> {
  const lists = await Promise.all(
    ['configmaps', 'secrets'].map((kind) => cluster.list(`/api/v1/namespaces/${namespace}/${kind}`)),
  );
  return lists.flat().map(({ metadata }) => metadata.name);
}

async function helmByHand(namespace: string, args: string[]) {
  const env = { HOME: await temporaryFolder(), KUBECONFIG: cluster.kubeconfig };
  return execa(join(bin, 'helm'), [...args, `--namespace=${namespace}`], { env, extendEnv: false });
}

async function succeeds<Result extends { error?: unknown }>(run: Promise<Result>): Promise<Result> {
  const result = await run;
  expect(result.error).toBeUndefined();
  return result;
}

test.for(helmsInPass)(
  'Helm $major installs, previews, updates, finds and repairs drift, and ends leaving nothing',
  async ({ major }) => {
    await cluster.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'widgets.example.com' },
      spec: {
        ...{ group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' } },
        versions: [
          {
            ...{ name: 'v1', served: true, storage: true },
            schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
          },
        ],
      },
    });
    const files = chartFiles({
      'secret.yaml':
        'apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData:\n  password: pw-{{ .Values.greeting }}',
      // Only Helm 3 installs an object with a field that Kubernetes does not know.
      'role.yaml': `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}${major === 3 ? ', stray: 1' : ''}}`,
      'widget.yaml':
        '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {mode: 0644, at: 12:30, day: 2030-01-01}}',
    });
    const grain = await create(
      { release: 'web', inputs: { greeting: 'one', extra: 'old' } },
      { files, run: { tags: new Map([['team', 'shop']]) } },
    );
    const { namespace } = grain;
    const widget = `/apis/example.com/v1/namespaces/${namespace}/widgets/w`;
    const labelsOf = async () => (await cluster.call('GET', widget)).metadata.labels;
    const { resources = [] } = await succeeds(grain.deploy());
    expect(resources.map(({ name }) => name.replace(namespace, '-'))).toEqual([
      'web',
      'Secret/-/login',
      'ConfigMap/-/web',
      'ConfigMap/-/old',
      'ClusterRole/reader',
      'Widget/-/w',
    ]);
    expect(summaries(await succeeds(grain.checkDrift()))).toEqual([]);

    await cluster.call('PATCH', `${configMaps(namespace)}/web`, {
      data: { greeting: 'by hand', added: 'x' },
    });
    await cluster.call('PATCH', widget, { spec: { mode: 1 } });
    await cluster.call('DELETE', `${configMaps(namespace)}/old`);
    const drift = await succeeds(grain.checkDrift());
    expect(summaries(drift)).toEqual(['update ConfigMap web', 'create ConfigMap old', 'update Widget w']);
    expect(drift.changes?.[0]?.diff).toBe('- data.greeting: "by hand"\n+ data.greeting: "one"');
    expect(summaries(await succeeds(grain.deploy()))).toEqual(summaries(drift));
    expect((await dataOf(namespace, 'web')).greeting).toBe('one');
    expect(await labelsOf()).toMatchObject({ 'tags.grainyard/team': 'shop' });
    expect(summaries(await succeeds(grain.checkDrift()))).toEqual([]);

    const update = withSpec({ release: 'web', tags: { 'auto-tag': false } });
    const preview = await succeeds(grain.preview(update));
    expect(summaries(preview)).toEqual([
      'update Secret login',
      'update ConfigMap web',
      'delete ConfigMap old',
    ]);
    expect(JSON.stringify(preview)).not.toContain('pw-');
    expect((await dataOf(namespace, 'web')).greeting).toBe('one');
    expect(summaries(await succeeds(grain.deploy(update)))).toEqual(summaries(preview));
    expect(await labelsOf()).not.toHaveProperty(['tags.grainyard/team']);
    expect(await valuesOf(namespace, 'web')).toEqual({ greeting: 'hello' });

    await succeeds(grain.destroy());
    expect(await namesIn(namespace)).toEqual([]);
    await expect(cluster.call('GET', widget)).rejects.toThrow('NotFound');
  },
);

test.for(helmsInPass)('Helm $major gets inputs typed as by --set, and random text unchanged', async () => {
  const chance = chanceOf('helm values');
  const parts = [
    ...',={}[].\\"\'#:&*!|>%@`$ \t\n\r',
    '\n---\n',
    '{{ x }}',
    '\u0085',
    '\u2028',
    '\ufeff',
    '\x7f',
    '\x1b',
    'é',
    '😀',
    'null',
    '~',
    'a',
  ];
  const texts = Array.from(
    { length: 300 },
    () =>
      `${Array.from({ length: chance.between(0, 12) }, () => chance.pick(parts)).join('')}${chance.pick(parts.slice(0, 9))}`,
  );
  const typed = [
    '3',
    '0',
    '-5',
    '+5',
    '-05',
    '007',
    '1.10',
    '1e3',
    '0x1f',
    '12345678',
    '9223372036854775807',
    '9223372036854775808',
    'true',
    'FALSE',
    'Null',
    'yes',
    '',
  ];
  const settings = {
    ...Object.fromEntries(typed.map((text, index) => [`typed.v${index}`, text])),
    'typed.list[1].a\\.b': '2000000',
  };
  const types =
    '{{ range $key, $value := .Values.typed }}\n  {{ $key }}: {{ printf "%T %v" $value $value | quote }}{{ end }}';
  const files = chartFiles({
    'types.yaml': `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}-types}\ndata:${types}`,
  });
  const random = Object.fromEntries(texts.map((text, index) => [`text.t${index}`, text]));
  const grain = await create(
    { release: 'ours', inputs: { _: '{{ .inputs.all }}' } },
    { files, inputs: { all: { ...settings, ...random } } },
  );
  const folder = join(await temporaryFolder(), 'copy');
  const script = { source: { path: 'copy.sh' }, arguments: `'${folder}'` };
  await succeeds(
    grain.deploy({
      ...withSpec({
        release: 'ours',
        inputs: { _: '{{ .inputs.all }}' },
        scripts: { 'post-helm-install': script },
      }),
      files: { ...files, 'copy.sh': 'cp -R "$WORK_DIR/chart" "$1"' },
    }),
  );
  await helmByHand(grain.namespace, [
    'install',
    'theirs',
    folder,
    ...Object.entries(settings).map(([key, text]) => `--set=${key}=${text}`),
  ]);

  expect(await dataOf(grain.namespace, 'ours-types')).toEqual(await dataOf(grain.namespace, 'theirs-types'));
  expect(await dataOf(grain.namespace, 'ours-types')).toMatchObject({
    v9: 'int64 12345678',
    v6: 'string 1.10',
  });
  const { text } = await valuesOf(grain.namespace, 'ours');
  expect(texts.map((_, index) => text[`t${index}`])).toEqual(texts);
});

test('commands, values files and a script work together, and a preview runs no command that may change something', async () => {
  const spec = {
    inputs: { 'db.user': 'input' },
    'values-files': ['a.yaml', 'b.yaml'].map((path) => ({ source: { path } })),
    commands: ['dep up chart', 'list && echo "late: {{ .inputs.word }}" >> "$WORK_DIR/chart/values.yaml"'],
    'command-arguments': '--history-max 3 --set word={{ .inputs.word }}',
    scripts: { 'post-helm-install': { source: { path: 'read.sh' }, outputs: ['said'] } },
  };
  const files = {
    ...chartFiles(),
    'chart/Chart.yaml':
      'apiVersion: v2\nname: app\nversion: 1.0.0\ndependencies: [{name: sub, version: 1.0.0, repository: "file://../sub"}]',
    'sub/Chart.yaml': 'apiVersion: v2\nname: sub\nversion: 1.0.0',
    'a.yaml': '\ufeffgreeting: a\r\ndb: {user: a, host: a, port: a}\r\n',
    'b.yaml': 'db: {user: b, host: b}',
    'read.sh': 'said=$(kubectl get configmap "$GRAINYARD_RELEASE" -o jsonpath={.data.greeting})',
  };
  const word = 'x,y=$(z)';
  const grain = await create(spec, { files, inputs: { word } });
  expect((await grain.deploy(withSpec({}))).error?.hint).toContain('dep up');
  const preview = await succeeds(grain.preview());
  expect([preview.note, preview.log]).toEqual([expect.stringContaining('commands have no dry run'), '']);
  expect(Object.values((await succeeds(grain.deploy())).outputs)).toEqual(['a']);
  const db = { user: 'input', host: 'b', port: 'a' };
  expect(await valuesOf(grain.namespace, `it-${grain.environmentId}`)).toMatchObject({
    db,
    word,
    late: word,
  });
});

test('two environments live side by side in one namespace, and ending one leaves the other', async () => {
  const namespace = await cluster.newNamespace();
  const [one, other] = [await create({ 'target-namespace': namespace }), await create({ namespace })];
  await Promise.all([succeeds(one.deploy()), succeeds(other.deploy())]);
  await succeeds(one.destroy());
  const name = `it-${other.environmentId}`;
  expect(await namesIn(namespace)).toEqual([name, `sh.helm.release.v1.${name}.v1`]);
});

test('a grain neither takes over nor uninstalls a release that it did not install', async () => {
  const owner = await create({ release: 'db' });
  const { namespace } = owner;
  const intruder = await create({ release: 'db', namespace });
  await succeeds(owner.deploy());
  expect((await intruder.deploy()).error).toMatchObject({
    code: 'release_not_owned',
    message: expect.stringContaining(owner.environmentId),
  });
  await succeeds(intruder.destroy());

  await helmByHand(namespace, ['uninstall', 'db']);
  const folder = join(await temporaryFolder(), 'other');
  await helmByHand(namespace, ['create', folder]);
  await helmByHand(namespace, ['install', 'db', folder]);
  expect((await owner.deploy()).error?.message).toContain('outside Grainyard');
  expect((await succeeds(owner.destroy())).warnings).toMatchObject([{ code: 'release_not_owned' }]);
  expect(await namesIn(namespace)).toEqual(['sh.helm.release.v1.db.v1']);
});

test('a release that an update renames is uninstalled once the new one is there', async () => {
  const grain = await create({ release: 'first' });
  await succeeds(grain.deploy());
  const broken = await grain.deploy({
    ...withSpec({ release: 'second' }),
    files: chartFiles({ 'x.yaml': '{{ required "no size" .Values.size }}' }),
  });
  expect(broken.error).toMatchObject({
    message: expect.stringContaining('no size'),
    hint: expect.stringContaining('needs a value'),
  });
  expect(await namesIn(grain.namespace)).toContain('first');
  await succeeds(grain.deploy(withSpec({ release: 'third' })));
  expect(await namesIn(grain.namespace)).toEqual(['third', 'sh.helm.release.v1.third.v1']);
});

test('a release in a former cluster stays on record until it is uninstalled', () =>
  expectFormerClustersCleared(cluster, {
    kind: 'helm',
    spec: { source, release: 'web' },
    files: chartFiles(),
  }));

test.for(helmsInPass)(
  'after kill -9 of Helm $major in mid-install or mid-upgrade, a reconcile and an end work',
  async () => {
    // No pod runs, so Helm waits for this hook until it is killed.
    const hook = `{{ if .Values.hang }}
apiVersion: v1
kind: Pod
metadata: {name: {{ .Values.extra }}, annotations: {helm.sh/hook: "post-install,post-upgrade"}}
spec: {containers: [{name: c, image: none}]}
{{ end }}`;
    const folder = await temporaryFolder();
    const files = {
      ...chartFiles({ 'hook.yaml': hook }),
      'bin/helm': `#!/bin/sh\necho $$ > ${folder}/pid\nexec ${bin}/helm "$@"`,
    };
    const grain = await create({ release: 'web', inputs: { extra: 'kept' } }, { files });
    const { namespace } = grain;
    await expect.poll(() => cluster.list(`/api/v1/namespaces/${namespace}/serviceaccounts`)).toHaveLength(1);

    async function interrupt(extra: string, status: string) {
      const spec = {
        ...{ release: 'web', inputs: { extra, hang: true } },
        commands: [`version && cp bin/helm ${folder}`],
        'env-vars': { PATH: [folder, cluster.bin, process.env.PATH].join(delimiter) },
      };
      const run = grain.deploy(withSpec(spec));
      await expect
        .poll(() => cluster.call('GET', `/api/v1/namespaces/${namespace}/pods/${extra}`))
        .toBeDefined();
      process.kill(Number(await readFile(join(folder, 'pid'), 'utf8')), 'SIGKILL');
      expect((await run).error).toBeDefined();
      expect(
        (await cluster.list(`/api/v1/namespaces/${namespace}/secrets`)).at(-1).metadata.labels.status,
      ).toBe(status);
    }
    const objects = async () => (await namesIn(namespace)).filter((name) => !name.startsWith('sh.helm'));

    await interrupt('first', 'pending-install');
    await succeeds(grain.destroy());
    expect(await namesIn(namespace)).toEqual([]);

    await interrupt('second', 'pending-install');
    await succeeds(grain.deploy());
    expect(await objects()).toEqual(['kept', 'web']);

    await interrupt('third', 'pending-upgrade');
    await succeeds(grain.deploy());
    expect(await objects()).toEqual(['kept', 'web']);
    await succeeds(grain.destroy());
    expect(await namesIn(namespace)).toEqual([]);
  },
);

test.for(helmsInPass)(
  'Helm $major logs in to a chart repository and a registry, and stays at the version that it found',
  async () => {
    const { host, publish } = await startChartServer('reader', 'a-password');
    await publish('1.0.0');
    const grain = await create();
    const login: NamedCredential = {
      type: 'generic',
      name: 'charts',
      env: { HELM_REPO_USERNAME: 'reader', HELM_REPO_PASSWORD: 'a-password' },
      files: {},
    };
    const run = { credentials: [cluster.credential({ namespace: grain.namespace }), login] };
    const from = (chart: object) => ({
      spec: { source: chart, release: 'web', 'command-arguments': '--plain-http' },
    });
    async function deployedVersion(chart: object) {
      await succeeds(grain.deploy({ ...from(chart), run }));
      return (await dataOf(grain.namespace, 'web')).chart;
    }
    const repository = { store: `http://${host}`, path: 'app', 'chart-version': '^1' };
    expect((await grain.deploy(from(repository))).error?.hint).toContain('HELM_REPO_PASSWORD');
    expect(await deployedVersion(repository)).toBe('1.0.0');
    await publish('1.1.0');
    expect(await deployedVersion(repository)).toBe('1.0.0');
    const registry = { path: `oci://${host}/charts/app` };
    expect((await succeeds(grain.preview({ ...from(registry), run }))).changes?.[0]?.diff).toContain(
      '+ data.chart: "1.1.0"',
    );
    expect(await deployedVersion(registry)).toBe('1.1.0');
    expect(await deployedVersion({ path: `http://${host}/app-1.0.0.tgz` })).toBe('1.0.0');
  },
);
