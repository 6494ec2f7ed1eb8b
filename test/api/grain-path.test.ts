import { rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import type { Machine } from '../support/machines.ts';
import { startServerProcess } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { terraform, terraformsInPass } from '../support/tools.ts';

const main = `
  variable "note" { type = string }
  resource "terraform_data" "vm" { triggers_replace = [abspath(path.module), path.cwd, pathexpand("~")] }
  output "id" { value = terraform_data.vm.id }
  output "note" { value = var.note }`;

async function launchOn(machine: Machine, { kind, bin }: typeof terraform) {
  const root = await temporaryDirectory();
  const env = {
    DATABASE_URL: await createTestDatabase(),
    GRAINYARD_SECRET_KEY: 'ab'.repeat(32),
    GRAINYARD_DATA_DIR: join(root, 'first'),
    PATH: [bin, process.env.PATH].join(delimiter),
  };
  const server = await startServerProcess(env, machine);
  const spec = { source: { path: 'module' }, inputs: { note: '{{ .inputs.note }}' } };
  const space = await server.createSpace({
    'module/main.tf': main,
    'blueprints/app.yaml': blueprint({
      inputs: { note: { default: 'first' } },
      outputs: {
        id: { value: '{{ .grains.vm.outputs.id }}' },
        note: { value: '{{ .grains.vm.outputs.note }}' },
      },
      grains: { vm: { kind, spec } },
    }),
  });
  const environment = await space.launch('app');
  await environment.settled();
  return {
    root,
    environment,
    async update(note: string) {
      await server.call('POST', `${environment.path}/update_v2`, { inputs: { note } });
      await environment.settled();
    },
    async moveDataDirectory() {
      await server.kill('SIGTERM');
      await rm(env.GRAINYARD_DATA_DIR, { recursive: true });
      env.GRAINYARD_DATA_DIR = join(root, 'second');
      await server.start();
    },
  };
}

describe.each(terraformsInPass)('$kind', (tool) => {
  test.each(['this machine', 'a plain container'] as const)(
    'on %s, an update replaces nothing whose trigger is a path, with any data directory',
    async (machine) => {
      const { environment, update, moveDataDirectory } = await launchOn(machine, tool);
      const { id } = await environment.outputs();
      await update('second');
      expect(await environment.outputs()).toEqual({ id, note: 'second' });
      await moveDataDirectory();
      await update('third');
      expect(await environment.outputs()).toEqual({ id, note: 'third' });
      expect((await environment.end()).computed_status).toBe('Ended');
    },
  );
});

test('an agent that cannot provide the path in the state refuses to update, and tears down', async () => {
  const { root, environment, update, moveDataDirectory } = await launchOn('a plain container', terraform);
  await moveDataDirectory();
  await writeFile(join(root, 'first'), 'in the way');
  await update('second');
  expect((await environment.runs()).at(-1)).toMatchObject({
    error: { code: 'workspace_path_unavailable' },
  });
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await environment.log('vm')).toContain('1 destroyed');
});
