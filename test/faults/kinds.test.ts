import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/cleanup.ts';
import { playbook } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { startCluster } from '../support/kubernetes/cluster.ts';
import { startServerProcess } from '../support/processes.ts';
import { requireTool, terraform, terragruntWith } from '../support/tools.ts';

const CHAIN = `
spec_version: 2
inputs:
  greeting: { default: hello }
grains:
  disk:
    kind: terragrunt
    spec:
      source: { path: live/disk }
      inputs:
        - name: 'disk-{{ envId | downcase }}'
      outputs: [path]
  shop:
    kind: helm
    depends-on: disk
    spec:
      source: { path: charts/shop }
      authentication: [staging]
      inputs:
        - disk: '{{ .grains.disk.outputs.path }}'
        - greeting: '{{ .inputs.greeting }}'
      command-arguments: --wait
      scripts:
        post-helm-install:
          source: { path: scripts/read.sh }
          outputs: [said]
  web:
    kind: kubernetes
    depends-on: shop
    spec:
      source: { path: manifests/web }
      authentication: [staging]
      env-vars:
        - said: '{{ .grains.shop.scripts.post-helm-install.outputs.said }}'
  page:
    kind: ansible
    depends-on: disk, shop, web
    spec:
      source: { path: playbooks/write.yaml }
      inputs: &page
        - page: '{{ .grains.disk.outputs.path }}/page'
        - said: '{{ .grains.shop.scripts.post-helm-install.outputs.said }}'
      on-destroy:
        source: { path: playbooks/remove.yaml }
        inputs: *page
`;

/** The disk is a folder, which cannot be destroyed while the page is in it. */
const filesFor = (disks: string) => ({
  'blueprints/chain.yaml': CHAIN,
  'live/disk/terragrunt.hcl': `terraform { source = "../../modules/disk" }\ninputs = { parent = "${disks}" }`,
  'modules/disk/main.tf': `
    variable "parent" {}
    variable "name" {}
    resource "terraform_data" "disk" {
      input = "\${var.parent}/\${var.name}"
      provisioner "local-exec" { command = "mkdir \${self.input}" }
      provisioner "local-exec" {
        when    = destroy
        command = "rmdir \${self.input}"
      }
    }
    output "path" { value = terraform_data.disk.output }`,
  'charts/shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
  // No pod runs, so "--wait" holds the install until the test says that this one is ready.
  'charts/shop/templates/all.yaml': `
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ .Release.Name }} }
data: { greeting: {{ quote .Values.greeting }}, disk: {{ quote .Values.disk }} }
---
apiVersion: v1
kind: Pod
metadata: { name: {{ .Release.Name }} }
spec: { serviceAccountName: shop, containers: [{ name: shop, image: shop }] }`,
  'scripts/read.sh': `said=$(kubectl get configmap "$GRAINYARD_RELEASE" -o 'jsonpath={.data.greeting}')`,
  'manifests/web/map.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: web }\ndata:\n  said: $said\n',
  'playbooks/write.yaml': playbook({ copy: { dest: '{{ page }}', content: '{{ said }}' } }),
  'playbooks/remove.yaml': playbook({ file: { path: '{{ page }}', state: 'absent' } }),
});

test('a chain of Terragrunt, Helm, a script, a manifest and Ansible survives kill -9, previews, updates, finds drift and leaves nothing', async () => {
  const [cluster, server] = await Promise.all([
    startCluster(),
    startServerProcess({
      PATH: [terragruntWith(terraform), requireTool('kubernetes/bin'), process.env.PATH].join(delimiter),
      DATABASE_URL: await createTestDatabase(),
      GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex'),
      GRAINYARD_DATA_DIR: await temporaryDirectory(),
      GRAINYARD_LEASE_SECONDS: '3',
    }),
  ]);
  const [disks, namespace] = [await temporaryDirectory(), await cluster.newNamespace()];
  const objects = `/api/v1/namespaces/${namespace}`;
  await cluster.create(namespace, 'serviceaccounts', 'shop');
  const space = await server.createSpace(filesFor(disks));
  await server.call('POST', `${space.path}/settings/credentialstore`, {
    name: 'staging',
    cloud_type: 'kubernetes',
    credential_data: { kubeconfig: cluster.kubeconfigText({ namespace }) },
  });

  const [kept, ended] = [await space.launch('chain'), await space.launch('chain')];
  await expect.poll(() => cluster.list(`${objects}/pods`)).toHaveLength(2);
  await server.kill();
  // Only the killed runs need a short lease, which a busy machine could make a later run lose.
  await server.start({ GRAINYARD_LEASE_SECONDS: '30' });
  for (const environment of [kept, ended])
    expect((await environment.settled()).computed_status).toBe('Active With Error');
  // Helm is told to stop when its agent dies, and records that the install failed.
  const releases = async () =>
    (await cluster.list(`${objects}/secrets`)).map(({ metadata }) => metadata.labels.status);
  await expect.poll(releases).toEqual(['failed', 'failed']);

  const [release, disk] = ['shop', 'disk'].map((grain) => `${grain}-${kept.id.toLowerCase()}`);
  await cluster.call('PATCH', `${objects}/pods/${release}/status`, {
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  });
  const [end, reconcile] = await Promise.all([ended.end(), kept.operate({ kind: 'reconcile' })]);
  expect([end.computed_status, reconcile.status, reconcile.errors]).toEqual(['Ended', 'succeeded', []]);
  const deployed = async () => [
    ...(await cluster.list(`${objects}/configmaps`)).map(({ data }) => data),
    readFileSync(join(disks, disk, 'page'), 'utf8'),
  ];
  const saying = (greeting: string) => [{ greeting, disk: join(disks, disk) }, { said: greeting }, greeting];
  expect([await deployed(), readdirSync(disks)]).toEqual([saying('hello'), [disk]]);

  const inputs = { greeting: 'one, two: "three"' };
  expect(changesIn(await kept.operate({ kind: 'preview', inputs }))).toEqual([
    `shop: update ConfigMap ${release}`,
  ]);
  expect(await deployed()).toEqual(saying('hello'));
  expect(await kept.operate({ kind: 'update', inputs })).toMatchObject({ status: 'succeeded' });
  expect(await deployed()).toEqual(saying(inputs.greeting));

  await cluster.call('PATCH', `${objects}/configmaps/${release}`, { data: { greeting: 'by hand' } });
  await cluster.call('PATCH', `${objects}/configmaps/web`, { data: { said: 'by hand' } });
  const check = await kept.operate({ kind: 'drift_check' });
  expect([check.status, check.drift_detected, changesIn(check)]).toEqual([
    'succeeded',
    true,
    [`shop: update ConfigMap ${release}`, `web: update ConfigMap ${namespace}/web`],
  ]);

  expect((await kept.end()).computed_status).toBe('Ended');
  const left = await Promise.all(
    ['configmaps', 'pods', 'secrets'].map((kind) => cluster.list(`${objects}/${kind}`)),
  );
  expect([...left.flat(), ...readdirSync(disks)]).toEqual([]);
});

function changesIn({ grains }): string[] {
  return grains.flatMap(({ path, changes }) =>
    (changes ?? []).map(({ target, summary }) => `${path}: ${summary} ${target}`),
  );
}
