import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readModule } from '../../../src/grains/terraform/module.ts';
import { writeVariables } from '../../../src/grains/terraform/variables.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { terraformsInPass } from '../../support/tools.ts';
import { prepareGrain } from './setup.ts';

const backend = { type: 'remote', organization: 'acme', workspaces: [{ name: 'it' }] };

test.for(terraformsInPass)(
  'for the remote backend, $program finds the variables with no option, inputs last',
  async ({ bin, program }) => {
    const folder = await temporaryFolder();
    const main = 'variable "a" {}\nvariable "b" {}\n';
    await writeFile(join(folder, 'main.tf'), main);
    await writeFile(join(folder, 'own.auto.tfvars'), 'a = "own"\nb = "own"\n');
    const { workspace } = await createWorkspace({ files: { 'it.tfvars': 'a = "file"\nb = "file"\n' } });
    const { job } = prepareGrain({
      spec: { backend, inputs: { b: 'input' }, 'tfvars-files': [{ source: { path: 'it.tfvars' } }] },
    });
    const options = await writeVariables(job, await readModule({ 'main.tf': main }), {
      run: workspace,
      folder,
    }).finally(workspace.close);
    const { stdout } = await execa(join(bin, program), ['console'], {
      cwd: folder,
      input: '"${var.a} ${var.b}"',
      env: { CHECKPOINT_DISABLE: '1' },
    });
    expect([options, stdout]).toEqual([[], '"file input"']);
  },
);

test('a review is refused for the remote backend, which saves no plan', () => {
  expect(() => prepareGrain({ spec: { backend, 'auto-approve': false } })).toThrow('saves no plan');
});
