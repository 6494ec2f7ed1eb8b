import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseBinary } from '../../../src/grains/terraform/binary.ts';
import type { TerraformJob } from '../../../src/grains/terraform/job.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';

async function choose(names: string[], program: string, version?: string) {
  const PATH = await temporaryFolder();
  for (const name of names)
    await writeFile(join(PATH, name), '#!/bin/sh\necho Terraform v1.9.0', { mode: 0o755 });
  const { workspace } = await createWorkspace();
  const job = { program, version } as TerraformJob;
  const { file, warnings } = await chooseBinary(job, undefined, { PATH }, workspace).finally(workspace.close);
  return [basename(file), ...warnings.map(({ message }) => message)];
}

const installed = ['terraform', 'terraform-1.5.7', 'terraform_1.10.2', 'terraform-docs', 'tofu'];

test.each([
  [undefined, ['terraform']],
  ['1.5.7', ['terraform-1.5.7']],
  ['1.9', ['terraform']],
  ['1.5.5', ['terraform-1.5.7', expect.stringMatching(/1\.5\.5 is not installed.*1\.5\.7 ran/)]],
  ['2.0.0', ['terraform_1.10.2', expect.stringContaining('1.10.2 ran')]],
])('version %s picks %j', async (version, expected) => {
  expect(await choose(installed, 'terraform', version)).toEqual(expected);
});

test('Terraform falls back to OpenTofu and says so, but not the other way', async () => {
  expect(await choose(['tofu'], 'terraform', '1.5.5')).toEqual([
    'tofu',
    expect.stringContaining('OpenTofu ran'),
  ]);
  await expect(choose(['terraform'], 'tofu')).rejects.toThrow('OpenTofu is not installed on this agent.');
});
