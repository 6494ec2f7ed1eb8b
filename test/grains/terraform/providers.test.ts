import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { escapeTemplate } from '../../../src/grains/terraform/hcl.ts';
import type { TerraformJob } from '../../../src/grains/terraform/job.ts';
import { readModule } from '../../../src/grains/terraform/module.ts';
import { providerFiles } from '../../../src/grains/terraform/providers.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { localProvider, terraformsInPass } from '../../support/tools.ts';
import { createGrain, prepareGrain } from './setup.ts';

const ZIP =
  'import sys, zipfile, os; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in os.listdir()]; z.close()';

/** Packed, so that Terraform installs from it as it does from a registry. */
async function createMirror(registry: string) {
  const mirror = await temporaryFolder();
  const [version = ''] = readdirSync(localProvider());
  const [platform = ''] = readdirSync(join(localProvider(), version));
  const folder = join(mirror, registry, 'hashicorp', 'local');
  const archive = join(folder, `terraform-provider-local_${version}_${platform}.zip`);
  await mkdir(folder, { recursive: true });
  execFileSync('python3', ['-c', ZIP, archive], { cwd: join(localProvider(), version, platform) });
  return { mirror, archive, version };
}

describe.each(terraformsInPass)('$kind', (tool) => {
  test('parallel runs fill the provider cache, later ones need no download, and overrides reach the module', async () => {
    const { mirror, archive, version } = await createMirror(tool.registry);
    const agentDirectory = await temporaryFolder();
    const made = join(await temporaryFolder(), 'made');
    const grain = await createGrain({
      ...tool,
      mirror,
      files: {
        'module/main.tf': `terraform {\n required_providers {\n local = { version = "0.0.1" }\n}\n}
          provider "local" {}
          resource "local_file" "it" {
            provider = local.added
            filename = "${made}"
            content  = "x"
          }`,
      },
      spec: {
        'provider-overrides': [
          { name: 'local', source: 'hashicorp/local', version },
          { name: 'local', attributes: { alias: 'added' } },
        ],
      },
    });
    const plans = await Promise.all([1, 2].map(() => grain.run('plan', { agentDirectory })));
    expect(plans.map(({ error }) => error)).toEqual([undefined, undefined]);
    const approvedPlan = plans[0]?.plan?.saved;
    expect(approvedPlan).toContain('h1:');

    await writeFile(archive, 'no longer an archive');
    expect((await grain.run('deploy', { agentDirectory, approvedPlan })).error).toBeUndefined();
    expect(existsSync(made)).toBe(true);
    expect((await grain.run('destroy')).error?.message).toContain('init failed');
    expect((await grain.run('destroy', { agentDirectory })).error).toBeUndefined();
    expect(existsSync(made)).toBe(false);
  });

  test('escaped text reads back as it was', async () => {
    const texts = ['${a}', '$${a}', '$$${a}', '%{ if }', '%%{x}', '$%{x}', '%${x}', '$', '$$', '${${'];
    const main = JSON.stringify({ output: { texts: { value: texts.map(escapeTemplate) } } });
    const grain = await createGrain({ ...tool, files: { 'module/main.tf.json': main } });
    expect((await grain.run('deploy')).outputs).toEqual({ texts });
  });
});

test("in a provider's attributes the author's expressions are live, and supplied text is not", () => {
  const attributes = {
    a: '${var.a}',
    b: '{{ .inputs.text }}',
    c: '${{ .inputs.brace }}',
    d: '{{ .inputs.dict }}',
  };
  const inputs = { text: '${file("x")}', brace: '{x}', dict: { '${k}': ['%{v}'] } };
  const job = prepareGrain({ inputs, spec: { 'provider-overrides': [{ name: 'aws', attributes }] } })?.job;
  expect((job as TerraformJob).providers[0]?.attributes).toEqual({
    a: '${var.a}',
    b: '$${file("x")}',
    c: '$${x}',
    d: { '$${k}': ['%%{v}'] },
  });
});

test("an override of a provider's version keeps the module's source", async () => {
  const main = 'terraform {\n required_providers {\n it = { source = "acme/it", version = "1.0" }\n }\n}\n';
  const files = providerFiles(
    [{ name: 'it', requirement: { version: '2.0' }, attributes: {} }],
    await readModule({ 'main.tf': main }),
  );
  expect(JSON.parse(files['zz_grainyard_override.tf.json']).terraform.required_providers).toEqual({
    it: { source: 'acme/it', version: '2.0' },
  });
});
