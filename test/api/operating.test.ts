import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createCanary } from '../support/canary.ts';
import { ansibleGrain, blueprint, exporting, playbook } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { startBackend } from '../support/state-backend.ts';
import { ansiblesInPass, terraformsInPass } from '../support/tools.ts';

const [[ansible], [{ kind, bin }]] = [ansiblesInPass, terraformsInPass];
const server = await startTestServer({
  env: { ...process.env, PATH: [ansible.bin, bin, process.env.PATH].join(delimiter) },
});

const onHosts = (...tasks: object[]) => JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]);
const write = (name: string, content: string) => ({
  name: `Write ${name}`,
  copy: { content, dest: `~/${name}`, mode: '0600' },
});

/** The resource is a file with a new name each time that it is created. */
const moduleIn = (folder: string) => `
  variable "size" {}
  variable "note" {}
  resource "terraform_data" "disk" {
    input = "${folder}"
    provisioner "local-exec" { command = "touch \${self.input}/\${self.id}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}/\${self.id}"
    }
  }
  resource "terraform_data" "size" { input = [var.size, var.note] }
  output "size" { value = var.size }`;

async function encrypt(text: string) {
  const passwordFile = join(await temporaryDirectory(), 'password');
  writeFileSync(passwordFile, 'sesame');
  const options = ['encrypt', '--vault-password-file', passwordFile, '--output', '-'];
  return (await execa('ansible-vault', options, { input: text, stderr: 'ignore' })).stdout;
}

test(
  `three hosts and a module are updated, checked and rolled back, with ansible-core ${ansible.version} and ${kind}`,
  { timeout: 400_000 },
  async () => {
    const [key, backend, disks] = [await makeKey(), await startBackend(), await temporaryDirectory()];
    const names = ['web1', 'web2', 'web3'];
    const machines = await Promise.all(names.map((name) => startSshd(name, key)));
    const canaries = {
      input: createCanary(),
      credential: createCanary(),
      vault: createCanary(),
      edit: createCanary(),
    };
    const hosts = Object.fromEntries(machines.map(({ vars }, index) => [names[index], vars]));
    const access = { authentication: ['login', 'vault', 'api'], 'inventory-file': { all: { hosts } } };
    const onMachines = (name: string) => machines.map(({ home }) => existsSync(join(home, name)));

    const store = (size: string, spec = {}) => ({
      kind,
      spec: { source: { path: 'module' }, inputs: { size, note: '{{ .inputs.password }}' }, ...spec },
    });
    const remote = { source: { path: 'remote' } };
    const web = (from: string) =>
      ansibleGrain(
        'web.yml',
        {
          ...access,
          inputs: { size: `{{ .grains.${from}.outputs.size }}`, password: '{{ .inputs.password }}' },
          actions: { backup: { source: { path: 'backup.yml' }, schedule: '0 2 29 2 *' } },
        },
        from,
      );
    const shared = {
      inputs: { password: { sensitive: true } },
      outputs: { page: { value: '{{ .grains.web.outputs.page }}' } },
    };
    const space = await server.createSpace({
      'module/main.tf': moduleIn(disks),
      'remote/main.tf': `${moduleIn(disks)}\nterraform {\n backend "http" { address = "${backend.url}/state" }\n}`,
      'group_vars/all.yml': await encrypt(JSON.stringify({ in_vault: canaries.vault.secret })),
      'web.yml': onHosts(
        write('page', 'size {{ size }}\n{{ password }}\n{{ in_vault }}\n{{ lookup("env", "TOKEN") }}\n'),
        { ...write('clock', '{{ now() }}'), tags: ['no_drift'], when: "inventory_hostname == 'web1'" },
        exporting({ page: 'size {{ size }}' }),
      ),
      'backup.yml': onHosts(write('backup', '{{ size }}')),
      'mark.yml': playbook({ file: { path: '{{ mark }}', state: '{{ state }}' } }),
      'cache.yml': onHosts(write('cache', 'on'), { name: 'Warm it', command: 'true' }),
      'blueprints/shop.yaml': blueprint({
        ...shared,
        grains: {
          ...{ store: store('small'), far: store('small', remote), web: web('store') },
          old: ansibleGrain('mark.yml', {
            authentication: ['vault'],
            inputs: { mark: join(disks, 'old'), state: 'touch' },
            'on-destroy': {
              source: { path: 'mark.yml' },
              inputs: { mark: join(disks, 'old'), state: 'absent' },
            },
          }),
        },
      }),
    });
    const credentials = `${space.path}/settings/credentialstore`;
    await server.call('POST', credentials, {
      ...{ name: 'login', cloud_type: 'ssh' },
      credential_data: { username: 'deploy', private_key: key.privateKey },
    });
    await server.call('POST', credentials, {
      name: 'vault',
      cloud_type: 'vault',
      credential_data: { password: 'sesame' },
    });
    await server.call('POST', credentials, {
      name: 'api',
      cloud_type: 'generic',
      credential_data: { env: { TOKEN: canaries.credential.secret } },
    });
    const environment = await space.launch(
      'shop',
      { password: canaries.input.secret },
      { drift_schedule: { cron: '0 6 29 2 *' } },
    );
    expect((await environment.settled()).state.errors).toEqual([]);
    const created = readdirSync(disks).filter((name) => name !== 'old');
    expect(created).toHaveLength(2);
    const page = (index: number) => readFileSync(join(machines[index].home, 'page'), 'utf8');
    const ranIn = async ({ id }) =>
      (await server.call('GET', `${environment.path}/runs?operation_id=${id}`)).runs
        .filter(({ phase }) => phase !== 'preview')
        .map(({ phase, grain }) => `${phase} ${grain}`)
        .sort();

    // One commit adds `cache`, removes `old` and renames both Terraform grains, of which one also changes.
    await space.repository.commit({
      'blueprints/shop.yaml': blueprint({
        ...shared,
        grains: {
          storage: { ...store('large'), 'moved-from': 'store' },
          distant: { ...store('small', remote), 'moved-from': 'far' },
          ...{ web: web('storage'), cache: ansibleGrain('cache.yml', access) },
        },
      }),
    });
    const review = await environment.operate({
      kind: 'update',
      latest: true,
      review: true,
      allow_removal: true,
    });
    const previewed = Object.fromEntries(review.grains.map((grain) => [grain.path, grain]));
    expect([review.status, review.errors]).toEqual(['awaiting', []]);
    expect(previewed).toMatchObject({
      storage: {
        action: 'change',
        changes: [
          { target: 'terraform_data.size', summary: 'update', diff: expect.stringContaining('large') },
        ],
      },
      distant: { action: 'none', note: expect.stringContaining('moved from "far"') },
      web: { action: 'change' },
      cache: { action: 'add', note: expect.stringContaining('skipped') },
      old: { action: 'remove' },
    });
    const diffs = previewed.web.changes.filter(({ summary }) => summary === 'Write page');
    expect(diffs.map(({ target }) => target).sort()).toEqual(names);
    expect(diffs[0].diff).toContain('-size small\n+size large');
    expect([
      onMachines('cache'),
      existsSync(join(disks, 'old')),
      (await environment.details()).state.outputs,
    ]).toEqual([[false, false, false], true, [expect.objectContaining({ value: 'size small' })]]);
    expect(page(0)).toContain('size small');

    await environment.decide('approve');
    expect(await environment.operation(review.id)).toMatchObject({ status: 'succeeded', errors: [] });
    expect(await ranIn(review)).toEqual(['deploy cache', 'deploy storage', 'deploy web', 'destroy old']);
    expect([readdirSync(disks), onMachines('cache'), await environment.outputs()]).toEqual([
      created,
      [true, true, true],
      { page: 'size large' },
    ]);
    const resources = await server.call('GET', `${environment.path}/introspection`);
    expect(resources.map(({ grain_path, resource_name }) => `${grain_path} ${resource_name}`)).toEqual(
      expect.arrayContaining(['distant terraform_data.disk', 'web web3']),
    );

    // The night: someone has edited a file, and both schedules come due.
    const night = new Date().toISOString();
    writeFileSync(join(machines[1].home, 'page'), page(1).replace('size large', canaries.edit.secret));
    await server.sql(`UPDATE schedules SET due_at = now() WHERE environment_id = '${environment.id}'`);
    await expect
      .poll(() => environment.operations('?kind=action&kind=drift_check'), { timeout: 200_000 })
      .toMatchObject(Array(2).fill({ trigger: 'schedule', status: 'succeeded' }));
    const drifts = async () =>
      (await environment.details()).state.grains.flatMap(({ path, state }) =>
        state.drift.deployment.detected ? [[path, state.drift.deployment.findings]] : [],
      );
    expect(await drifts()).toEqual([['web', [{ target: 'web2', summary: 'Write page' }]]]);
    const report = await environment.details();

    expect(await ranIn(await environment.operate({ kind: 'reconcile' }))).toEqual(['deploy web']);
    expect([page(1), await drifts()]).toEqual([page(0), []]);
    const { changes } = await server.call('GET', `${space.path}/changes?from=${night}`);
    expect(changes.map(({ target, summary, actor }) => `${actor}: ${target} ${summary}`).sort()).toEqual([
      'admin@localhost: web1 Write clock',
      'admin@localhost: web2 Write page',
      ...names.map((name) => `grainyard: ${name} Write backup`),
    ]);

    const limited = await environment.operate({
      kind: 'update',
      inputs: { password: 'another' },
      limit: 'web3',
    });
    expect([limited.errors, [0, 1, 2].map((index) => page(index).includes('another'))]).toEqual([
      [],
      [false, false, true],
    ]);

    const rollback = await environment.operate({ kind: 'update', revision: 1, allow_removal: true });
    expect([rollback.errors, await ranIn(rollback)]).toEqual([
      [],
      ['deploy far', 'deploy old', 'deploy store', 'deploy web'],
    ]);
    expect([await environment.outputs(), page(2)]).toEqual([{ page: 'size small' }, page(0)]);
    expect(readdirSync(disks).sort()).toEqual([...created, 'old'].sort());

    const history = [review, report, changes, resources];
    for (const { id } of await environment.operations()) history.push(await environment.operation(id));
    for (const { id } of await environment.runs())
      for (const part of ['log', 'tasks'])
        history.push(await server.call('GET', `${environment.path}/runs/${id}/${part}`));
    const leaked = Object.entries(canaries).filter(([, canary]) => canary.isIn(JSON.stringify(history)));
    expect(leaked.map(([name]) => name)).toEqual([]);
    expect(Object.entries(canaries).filter(([, canary]) => canary.isIn(page(0)))).toHaveLength(3);

    expect([(await environment.end()).computed_status, readdirSync(disks)]).toEqual(['Ended', []]);
  },
);
