import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';
import { terraformsInPass } from '../support/tools.ts';

const main = `
  variable "file" { type = string }
  resource "terraform_data" "it" {
    input = var.file
    provisioner "local-exec" { command = "echo $AWS_ACCESS_KEY_ID > \${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}"
    }
  }
  output "ports" { value = [80, 443] }
  output "key" {
    value     = upper("hush-hush")
    sensitive = true
  }`;

let server: TestServer;
beforeAll(async () => {
  const PATH = [...terraformsInPass.map(({ bin }) => bin), process.env.PATH].join(delimiter);
  server = await startTestServer({ env: { ...process.env, PATH } });
});

async function launch(kind: string, spec: object) {
  const file = join(await temporaryDirectory(), 'made');
  const space = await server.createSpace({
    'module/main.tf': main,
    'blueprints/app.yaml': blueprint({
      outputs: {
        ports: { value: '{{ .grains.vm.outputs.ports }}' },
        key: { value: '{{ .grains.vm.outputs.key }}' },
      },
      grains: {
        vm: {
          kind,
          spec: { source: { path: 'module' }, inputs: { file }, authentication: ['cloud'], ...spec },
        },
      },
    }),
  });
  await server.call('POST', `${space.path}/settings/credentialstore`, {
    name: 'cloud',
    cloud_type: 'aws',
    credential_data: { key: 'AKIATEST', secret: 'not-a-real-key' },
  });
  return { file, environment: await space.launch('app') };
}

describe.each(terraformsInPass)('$kind', ({ kind }) => {
  test('a plan waits for approval, is applied with credentials, and is destroyed from a new data directory', async () => {
    const { file, environment } = await launch(kind, { 'auto-approve': false });
    const approvals = async () => (await server.call('GET', `${environment.path}/approvals`)).approvals;
    await expect.poll(approvals).toMatchObject([{ message: expect.stringContaining('1 to add') }]);
    expect(existsSync(file)).toBe(false);

    await server.call('POST', `${environment.path}/approvals/${(await approvals())[0].id}`, {
      decision: 'approve',
    });
    await expect.poll(async () => (await environment.settled()).computed_status).toMatch(/^Active/);
    const details = await environment.details();
    expect(details.state.errors).toEqual([]);
    expect(readFileSync(file, 'utf8')).toBe('AKIATEST\n');
    expect(JSON.stringify(await environment.outputs())).toContain('[80,443]');
    const stored = await server.sql('SELECT data FROM states');
    expect(JSON.stringify([details, await environment.log('vm'), stored])).not.toContain('HUSH-HUSH');

    await server.restart({ dataDir: await temporaryDirectory() });
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(existsSync(file)).toBe(false);
    expect((await environment.runs()).map(({ phase }) => phase)).toEqual(['plan', 'deploy', 'destroy']);
  });
});

test('no-termination leaves the resources when the environment ends', async () => {
  const { file, environment } = await launch('terraform', { mode: 'no-termination' });
  expect((await environment.settled()).computed_status).toBe('Active');
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(existsSync(file)).toBe(true);
});
