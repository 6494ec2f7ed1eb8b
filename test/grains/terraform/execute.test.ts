import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../../support/grain.ts';
import { isSecondPass, opentofu, terraform, terraformsInPass } from '../../support/tools.ts';
import { createGrain, resourcesIn } from './setup.ts';

const hostile = '${file("/nowhere")} $${a} %{ if true }"\\\n ü';

describe.each(terraformsInPass)('$kind', (tool) => {
  test('inputs and outputs keep their types, text stays text, and a sensitive output stays out of the log', async () => {
    const names = [
      'text',
      'json_text',
      'dict_text',
      'list',
      'untyped',
      'release',
      'count_',
      'filed',
      'from_env',
    ];
    const types = { json_text: 'string', dict_text: 'string', list: 'list(number)', count_: 'number' };
    const grain = await createGrain({
      ...tool,
      files: {
        'module/main.tf': `${names.map((name) => `variable "${name}" { type = ${types[name] ?? 'any'} }`).join('\n')}
          output "all" { value = { ${names.map((name) => `${name} = var.${name}`).join(', ')} } }
          output "key" {
            value     = upper("hush-hush")
            sensitive = true
          }`,
        'module/terraform.tfstate': '{"version":4,"serial":7,"lineage":"committed"}',
        'vars/prod.tfvars': 'filed = "from a file"\ntext = "loses"',
      },
      inputs: { hostile, dict: { a: 1 } },
      spec: {
        version: '0.14',
        inputs: {
          text: '{{ .inputs.hostile }}',
          json_text: '[1, 2]',
          dict_text: '{{ .inputs.dict }}',
          list: '[1, 2]',
          untyped: '{"a": true}',
          release: '1.10',
          count_: '3',
        },
        'tfvars-files': [{ source: { path: 'vars/prod.tfvars' } }],
        'env-vars': { TF_VAR_from_env: '"set"' },
      },
    });
    const { error, outputs, sensitiveOutputs, warnings, log } = await grain.run('deploy');
    expect(error).toBeUndefined();
    expect(outputs).toEqual({
      key: 'HUSH-HUSH',
      all: {
        text: hostile,
        json_text: '[1, 2]',
        dict_text: '{"a":1}',
        list: [1, 2],
        untyped: { a: true },
        release: '1.10',
        count_: 3,
        filed: 'from a file',
        from_env: 'set',
      },
    });
    expect(sensitiveOutputs).toEqual(['key']);
    expect(log).not.toContain('HUSH-HUSH');
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/ 1\.\d+\.\d+ ran instead/) }]);
  });

  test('scripts run in their places, see the plan and the state, and only targets are applied', async () => {
    const notes = join(await temporaryFolder(), 'notes');
    const script = (path: string) => ({ source: { path }, arguments: notes });
    const grain = await createGrain({
      ...tool,
      files: {
        'module/main.tf': `variable "word" {}
          resource "terraform_data" "a" { input = var.word }
          resource "terraform_data" "b" {}`,
        'init.sh': 'export TF_VAR_word=exported TF_WORKSPACE=blue; ls "$TORQUE_TF_MODULE_PATH" >>"$1"',
        'plan.sh':
          'test -s "$TORQUE_TF_PLAN_PATH" && grep -o -m1 exported "$TORQUE_TF_PLAN_JSON_PATH" | uniq >>"$1"',
        'destroy.sh': '"$TORQUE_TF_EXECUTABLE" -chdir="$TORQUE_TF_MODULE_PATH" state list >>"$1"',
      },
      spec: {
        'target-resource': ['terraform_data.a'],
        scripts: {
          'pre-tofu-init': script('init.sh'),
          'post-tf-plan': script('plan.sh'),
          'pre-tf-destroy': script('destroy.sh'),
        },
      },
    });
    expect((await grain.run('deploy')).error).toBeUndefined();
    expect(resourcesIn(grain.states.at(-1))).toEqual(['a']);
    expect((await grain.run('destroy')).error).toBeUndefined();
    expect(resourcesIn(grain.states.at(-1))).toEqual([]);
    expect(await readFile(notes, 'utf8')).toBe('main.tf\nexported\nmain.tf\nterraform_data.a\n');
  });

  test('the approved plan is applied exactly, and is stale once the state has moved', async () => {
    const files = {
      'module/main.tf': `variable "word" {}
        variable "token" { ephemeral = true }
        variable "big" { default = 12345678901234567890.1 }
        variable "typed" {
          type    = object({ a = set(string), b = optional(map(number), {}), c = optional(string) })
          default = { a = ["y", "x"] }
        }
        resource "terraform_data" "a" { input = "\${var.word} \${trimspace(file("note"))}" }
        output "said" { value = terraform_data.a.output }`,
      'module/note': 'then',
      'module/terraform.tfvars': 'word = "outranked"',
    };
    const grain = await createGrain({ ...tool, files, spec: { inputs: { word: 'planned', token: 't' } } });
    const { plan } = await grain.run('plan');
    expect(plan?.summary).toMatch(/"planned then"[^]*1 to add/);
    expect(grain.states).toEqual([]);

    const approvedPlan = plan?.saved;
    const applied = await grain.run('deploy', { approvedPlan });
    expect([applied.error, applied.outputs]).toEqual([undefined, { said: 'planned then' }]);
    const saves = grain.states.length;
    expect(await grain.run('deploy', { approvedPlan })).toMatchObject({ stale: true });
    expect(grain.states).toHaveLength(saves);
  });

  test('a failure quotes the diagnostic, and leaves nothing to destroy', async () => {
    const grain = await createGrain({
      ...tool,
      files: { 'module/main.tf': 'output "a" { value = var.nope }' },
    });
    expect(await grain.run('deploy')).toMatchObject({
      exitCode: 1,
      error: {
        code: 'terraform_failed',
        message: expect.stringMatching(
          /apply failed:\nError: Reference to undeclared input variable\n.*main.tf line 1/,
        ),
      },
    });
    const destroyed = await grain.run('destroy');
    expect([destroyed.error, destroyed.log]).toEqual([
      undefined,
      expect.stringContaining('nothing to destroy'),
    ]);
  });
});

test('a plan that terraform made is stale for opentofu', async ({ skip }) => {
  skip(!isSecondPass, 'needs both programs, so it runs in the second pass');
  const files = { 'module/main.tf': 'output "a" { value = 1 }' };
  const [maker, applier] = await Promise.all(
    [terraform, opentofu].map((tool) => createGrain({ ...tool, files })),
  );
  const approvedPlan = (await maker?.run('plan'))?.plan?.saved;
  expect(await applier?.run('deploy', { approvedPlan })).toMatchObject({ stale: true });
});

describe.each([terraform])('either program', (tool) => {
  test('files written while planning are there when the approved plan is applied', async () => {
    const grain = await createGrain({
      ...tool,
      files: {
        'module/main.tf': `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "../build/run; cat note" }\n}`,
        'module/note': 'as committed',
        'build.sh': `cd "$TORQUE_TF_MODULE_PATH"; mkdir ../build; echo 'echo was built' > ../build/run
          chmod +x ../build/run; echo as planned > note`,
      },
      spec: { scripts: { 'post-tf-plan': { source: { path: 'build.sh' } } } },
    });
    const approvedPlan = (await grain.run('plan')).plan?.saved;
    const { error, log } = await grain.run('deploy', { approvedPlan });
    expect([error, log]).toEqual([undefined, expect.stringMatching(/was built[^]*as planned/)]);
  });

  test('a failing post-tf-plan script stops the apply', async () => {
    const made = join(await temporaryFolder(), 'made');
    const grain = await createGrain({
      ...tool,
      files: {
        'module/main.tf': `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "touch ${made}" }\n}`,
        'check.sh': 'echo too costly; exit 3',
      },
      spec: { scripts: { 'post-tf-plan': { source: { path: 'check.sh' } } } },
    });
    expect(await grain.run('deploy')).toMatchObject({ exitCode: 3, error: { code: 'script_failed' } });
    expect(existsSync(made)).toBe(false);
  });

  test.each([
    [{ source: { path: 'nope' } }, 'no folder "nope"'],
    [{ source: { path: 'docs' } }, '"docs" has no .tf files'],
    [{ 'tfvars-files': [{ source: { path: 'a.tfvars' } }] }, 'no file "a.tfvars"'],
  ])('%j is refused by name', async (spec, message) => {
    const grain = await createGrain({ ...tool, spec, files: { 'module/main.tf': '', 'docs/README': '' } });
    await expect(grain.run('deploy')).rejects.toThrow(message);
  });
});
