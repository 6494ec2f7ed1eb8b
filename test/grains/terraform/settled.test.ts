import { readdirSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createRepository } from '../../support/git.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { localProvider, terraformsInPass } from '../../support/tools.ts';
import { createGrain } from './setup.ts';

describe.each(terraformsInPass)('$kind', (tool) => {
  test('a newer provider is used only once someone asks for it', async () => {
    const mirror = await temporaryFolder();
    const publish = (version: string) =>
      cp(
        join(localProvider(), readdirSync(localProvider())[0]!),
        join(mirror, tool.registry, 'hashicorp/local', version),
        { recursive: true },
      );
    const requiring = (version: string) =>
      `terraform {\n required_providers {\n local = { version = "${version}" }\n}\n}\nresource "terraform_data" "it" {}`;
    const files = { 'module/main.tf': requiring('>= 1.0') };
    const grain = await createGrain({ ...tool, mirror, files });
    const versionOf = async (...args: Parameters<typeof grain.run>) => {
      const { error, log } = await grain.run(...args);
      return error?.message ?? /(?:Installed|Using) hashicorp\/local v(\S+)/.exec(log)?.[1];
    };

    await publish('1.0.0');
    expect(await versionOf('deploy')).toBe('1.0.0');
    await publish('2.0.0');
    expect(await versionOf('deploy')).toBe('1.0.0');
    expect(await versionOf('deploy', { env: { TF_CLI_ARGS_init: '-upgrade' } })).toBe('2.0.0');
    await publish('3.0.0');
    files['module/main.tf'] = requiring('>= 3.0');
    expect(await versionOf('deploy')).toBe('3.0.0');
    await publish('4.0.0');
    expect(await versionOf('destroy')).toBe('3.0.0');
  });

  test('so is a newer commit of a module that it downloads', async () => {
    const saying = (word: string) => ({ 'main.tf': `output "word" { value = "${word}" }` });
    const repository = await createRepository(saying('old'));
    const main = `module "shared" { source = "git::file://${repository.path}?ref=main" }
      output "word" { value = module.shared.word }`;
    const grain = await createGrain({ ...tool, files: { 'module/main.tf': main } });
    expect((await grain.run('deploy')).outputs).toEqual({ word: 'old' });
    await repository.commit(saying('new'));
    expect((await grain.run('deploy')).outputs).toEqual({ word: 'old' });
    expect((await grain.run('deploy', { env: { TF_CLI_ARGS_init: '-upgrade' } })).outputs).toEqual({
      word: 'new',
    });
  });

  test.each([
    ['TF_CLI_ARGS_plan', '-no-color -out=mine -var-file=prod.tfvars'],
    ['TF_CLI_ARGS_apply', "-var 'stage=prod'"],
  ])('the variables in %s reach the apply, a reviewed plan and the destroy', async (name, value) => {
    const files = {
      'module/main.tf': `variable "stage" {}\nresource "terraform_data" "it" {}\noutput "stage" { value = var.stage }`,
      'module/prod.tfvars': 'stage = "prod"',
    };
    const grain = await createGrain({ ...tool, files, spec: { 'env-vars': { [name]: value } } });
    expect(await grain.run('deploy')).toMatchObject({ outputs: { stage: 'prod' } });
    const approvedPlan = (await grain.run('plan')).plan?.saved;
    expect(await grain.run('deploy', { approvedPlan })).toMatchObject({ outputs: { stage: 'prod' } });
    expect((await grain.run('destroy')).error).toBeUndefined();
  });

  test.each([
    ['TF_CLI_ARGS_apply', '-refresh-only'],
    ['TF_CLI_ARGS_plan', '-destroy'],
    ['TF_CLI_ARGS', '-state=elsewhere'],
    ['TF_CLI_ARGS_init', '-backend-config=path=elsewhere'],
  ])('%s=%s is refused', async (name, value) => {
    const grain = await createGrain({
      ...tool,
      files: { 'module/main.tf': '' },
      spec: { 'env-vars': { [name]: value } },
    });
    await expect(grain.run('deploy')).rejects.toThrow(name);
  });
});
