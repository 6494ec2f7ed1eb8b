import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { startServerProcess } from '../support/processes.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { terraformsInPass } from '../support/tools.ts';

const slowModule = `
  variable "folder" { type = string }
  resource "terraform_data" "finished" {
    input = "\${var.folder}/finished"
    provisioner "local-exec" { command = "touch \${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}"
    }
  }
  resource "terraform_data" "endless" {
    depends_on = [terraform_data.finished]
    provisioner "local-exec" { command = "touch \${var.folder}/begun; exec sleep 600" }
  }`;

describe.each(terraformsInPass)('$kind', ({ kind, bin }) => {
  const PATH = [bin, process.env.PATH].join(delimiter);

  test('its output is an Ansible host, a shell grain checks the result, and teardown runs in reverse after a restart', async () => {
    const server = await startTestServer({ env: { ...process.env, PATH } });
    const example = (path: string) => [
      path,
      readFileSync(join('examples', path), 'utf8').replace('kind: terraform', `kind: ${kind}`),
    ];
    const files = [
      'blueprints/mixed.yaml',
      'mixed/machine/main.tf',
      'mixed/setup.yaml',
      'mixed/greeting.yaml',
      'mixed/remove-greeting.yaml',
    ];
    const space = await server.createSpace(Object.fromEntries(files.map(example)));
    const greeting = `it's "$(false)" {{ 1 }}`;
    const environment = await space.launch('mixed', { greeting });
    expect((await environment.settled()).state.errors).toEqual([]);
    const { folder, words } = await environment.outputs();
    expect([readFileSync(join(folder, 'greeting.txt'), 'utf8'), words]).toEqual([greeting, '5']);

    await server.restart({ dataDir: await temporaryDirectory() });
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(existsSync(folder)).toBe(false);
    const order = ['machine', 'setup/greeting', 'check'];
    expect((await environment.runs()).map(({ grain }) => grain)).toEqual([...order, ...order.toReversed()]);
  });

  test('a resource that was finished when the server was killed is destroyed after a restart', async () => {
    const folder = await temporaryDirectory();
    const server = await startServerProcess({
      PATH,
      DATABASE_URL: await createTestDatabase(),
      GRAINYARD_DATA_DIR: await temporaryDirectory(),
      GRAINYARD_LEASE_SECONDS: '5',
    });
    const space = await server.createSpace({
      'module/main.tf': slowModule,
      'blueprints/slow.yaml': blueprint({
        grains: { vm: { kind, spec: { source: { path: 'module' }, inputs: { folder } } } },
      }),
    });
    const environment = await space.launch('slow');
    await expect.poll(() => existsSync(join(folder, 'begun'))).toBe(true);

    await server.kill();
    await server.start();
    expect(existsSync(join(folder, 'finished'))).toBe(true);
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(existsSync(join(folder, 'finished'))).toBe(false);
    expect((await environment.runs()).map(({ status }) => status)).toEqual(['interrupted', 'succeeded']);
    const { states } = await server.call('GET', `${environment.path}/states`);
    expect(states).toContainEqual(expect.objectContaining({ recovery: true, current: false }));
    await server.kill('SIGTERM');
  });
});
