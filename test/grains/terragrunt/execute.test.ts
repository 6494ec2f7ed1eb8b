import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { KEPT_ELSEWHERE } from '../../../src/grains/terraform/state.ts';
import { executedKind } from '../../../src/grains/kinds.ts';
import { createWorkspace, temporaryFolder, type Tree } from '../../support/grain.ts';
import { startBackend } from '../../support/state-backend.ts';
import { terraformsInPass, terragruntWith } from '../../support/tools.ts';
import { createGrain, resourcesIn } from '../terraform/setup.ts';

const SIMPLE = 'resource "terraform_data" "it" {}';
const hook = (commands: string, script: string) =>
  `before_hook "it" {\n commands = ${commands}\n execute = ["sh", "-c", "${script}"]\n}`;

describe.each(terraformsInPass)('with $program', (tool) => {
  const bin = terragruntWith(tool);

  /** Its runs have one path, as on an agent. */
  async function createUnit(files: Tree, spec = {}) {
    const grain = await createGrain({
      kind: 'terragrunt',
      bin,
      files,
      spec: { source: { path: 'live/app' }, ...spec },
    });
    const same = { agentDirectory: join(grain.folder, 'an agent'), name: 'grain' };
    return {
      states: grain.states,
      start: (phase, place = {}) => grain.start(phase, { ...same, ...place }),
      run: (phase, place = {}) => grain.run(phase, { ...same, ...place }),
    };
  }

  test("the AWS provider's variables hold the environment's tags, unless auto-tag is off", async () => {
    const files = {
      'live/app/terragrunt.hcl': '',
      // It has no shell, which may drop a variable with a dash in its name.
      'live/app/main.tf': `resource "terraform_data" "it" {
        provisioner "local-exec" {
          interpreter = ["env"]
          command     = "END=1"
        }
      }`,
    };
    const tagsWith = async (spec: object) => {
      const { log } = await (await createUnit(files, spec)).run('deploy');
      expect(log).toContain('END=1');
      return log.match(/(?<=TF_AWS_DEFAULT_TAGS_).*/g)?.sort();
    };
    expect(
      await Promise.all([
        tagsWith({ 'env-vars': { TF_AWS_DEFAULT_TAGS_team: 'own' } }),
        tagsWith({ tags: { 'auto-tag': false } }),
      ]),
    ).toEqual([['a_b=c', 'cost-center=web _ shop', 'team=own'], undefined]);
  });

  test('a reviewed plan gives what Terragrunt gives by hand, and Grainyard keeps a local state', async () => {
    const files = {
      'root.hcl': `
        remote_state {
          backend = "local"
          config  = { path = "\${get_repo_root()}/it.tfstate" }
        }
        generate "where" {
          path      = "where.tf"
          if_exists = "overwrite"
          contents  = "output \\"where\\" { value = \\"\${get_path_from_repo_root()}\\" }"
        }
        inputs = { zones = ["a", "b"], name = "root" }`,
      'live/app/terragrunt.hcl': `
        include "root" { path = find_in_parent_folders("root.hcl") }
        terraform {
          source = "../..//modules/app"
          extra_arguments "it" {
            commands  = get_terraform_commands_that_need_vars()
            arguments = ["-var=size=3", "-var=name=extra"]
          }
          ${hook('["apply", "show"]', 'echo hooked')}
        }`,
      'modules/app/main.tf': `
        terraform {\n backend "local" {}\n}
        variable "name" {}
        variable "size" { type = number }
        variable "zones" { type = list(string) }
        module "inner" { source = "../inner" }
        output "all" { value = [var.name, var.size, var.zones] }`,
      'modules/inner/main.tf': SIMPLE,
    };
    const name = '${a} "b"';
    const { workspace } = await createWorkspace({ files, bin, env: { CHECKPOINT_DISABLE: '1' } });
    const { root } = await workspace.checkout({ path: '.' });
    const byHand = execa({ cwd: join(root, 'live/app'), env: workspace.env, extendEnv: false });
    await byHand`git init -q ${root}`;
    await byHand`terragrunt apply -auto-approve ${`-var=name=${name}`}`;
    const expected = JSON.parse((await byHand`terragrunt output -json`).stdout);

    const grain = await createUnit(files, { inputs: { name } });
    const { plan, error } = await grain.run('plan');
    expect(error ?? plan?.summary).toMatch(/1 to add/);
    const deployed = await grain.run('deploy', { approvedPlan: plan?.saved });
    expect(deployed.error ?? deployed.outputs).toEqual({
      all: expected.all.value,
      where: expected.where.value,
    });
    expect(deployed.resources).toMatchObject([{ name: 'module.inner.terraform_data.it' }]);
    expect(deployed.log.match(/^hooked$/gm)).toHaveLength(1);
    expect(resourcesIn(grain.states.at(-1))).toEqual(['it']);
  });

  test('teardown has the downloaded module and the remote_state of the deploy, when both have gone', async () => {
    const [{ held, url }, remote] = [await startBackend(), await temporaryFolder()];
    await execa(
      'sh',
      [
        '-c',
        'echo "$0" > main.tf; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a',
        `${SIMPLE}\nterraform {\n backend "http" {}\n}`,
      ],
      { cwd: remote },
    );
    const grain = await createUnit({
      'live/app/terragrunt.hcl': `
        terraform { source = "git::file://${remote}" }
        remote_state {
          backend = "http"
          config  = { address = "${url}/\${get_env("KEY")}" }
        }`,
    });
    expect((await grain.run('deploy', { env: { KEY: 'one' } })).error).toBeUndefined();
    expect([grain.states, resourcesIn(held.get('/one'))]).toEqual([[KEPT_ELSEWHERE], ['it']]);
    await rm(remote, { recursive: true });
    expect((await grain.run('destroy', { env: { KEY: 'two' } })).error).toBeUndefined();
    expect([[...held.keys()], resourcesIn(held.get('/one'))]).toEqual([['/one'], []]);
  });

  test('a cancel interrupts Terraform at once and once, and the state can be rescued meanwhile', async () => {
    const cancel = new AbortController();
    const grain = await createUnit({
      'live/app/terragrunt.hcl': '',
      'live/app/main.tf': `${SIMPLE}
        resource "terraform_data" "slow" {
          depends_on = [terraform_data.it]
          provisioner "local-exec" { command = "echo $((6 * 7))x; exec sleep 100" }
        }`,
    });
    const { done, log, scratch } = await grain.start('deploy', { signal: cancel.signal });
    await expect.poll(log).toContain('42x');
    if (tool.kind === 'terraform')
      await expect
        .poll(async () => resourcesIn(await executedKind('terragrunt').rescue?.(scratch)))
        .toContain('it');
    cancel.abort();
    await done.catch(() => undefined);
    expect(resourcesIn(grain.states.at(-1))).toContain('it');
    expect(log().match(/Interrupt received|Two interrupts/g)).toEqual(['Interrupt received']);
  });

  test.each([
    [
      'swaps the plan that a policy passed',
      hook('["apply"]', 'echo >> $TORQUE_TF_PLAN_PATH'),
      /changed the plan/,
    ],
    ['changes the workspace', hook('["plan"]', '$TORQUE_TF_EXECUTABLE workspace new x'), /TF_WORKSPACE/],
  ])('nothing is applied after a hook that %s', async (_, block, message) => {
    const grain = await createUnit({
      'live/app/terragrunt.hcl': `terraform {\n${block}\n}`,
      'live/app/main.tf': SIMPLE,
    });
    const { error, log } = await grain.run('deploy', {
      checkPolicies: () => Promise.resolve({ manual: [] }),
    });
    expect(error?.message).toMatch(message);
    expect(error?.message).not.toContain('bridge.py');
    expect(log.match(/did not start/g)).toHaveLength(1);
    expect(resourcesIn(grain.states.at(-1))).toEqual([]);
  });

  test.each([
    ['dependency "db" { config_path = "../db" }\ninputs = { a = dependency.db.outputs.a }', /depends-on/],
    ['include { path = find_in_parent_folders("absent.hcl") }', /parent folders/],
  ])('%j fails with a hint', async (config, hint) => {
    const files = { 'live/app/main.tf': SIMPLE, 'live/db/main.tf': SIMPLE, 'live/db/terragrunt.hcl': '' };
    const { error } = await (await createUnit({ ...files, 'live/app/terragrunt.hcl': config })).run('deploy');
    expect(error).toMatchObject({ code: 'terragrunt_failed', hint: expect.stringMatching(hint) });
  });
});
