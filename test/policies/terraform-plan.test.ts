import { readdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { blueprint, nestedGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { terraformsInPass, useOpa } from '../support/tools.ts';
import { bindPolicy } from './runs.ts';

useOpa();
const PATH = [...terraformsInPass.map(({ bin }) => bin), process.env.PATH].join(delimiter);
const server = await startTestServer({ env: { ...process.env, PATH } });

/** In Rego v0, as Torque's are. */
const NAMES = `package torque.terraform_plan
deny[reason] {
  name := input.resource_changes[_].change.after.triggers_replace
  name == data.forbidden[_]
  reason := sprintf("%s is forbidden, even with %s", [name, input.variables.key.value])
}`;

const ASKS = `package torque.terraform_plan
result := {"decision": "Manual", "reason": sprintf("it is new, with %s", [input.variables.key.value])}
deny contains "huge" if input.variables.name.value == "huge"`;

/** The resource is a file with the name that it is given. Only Terraform knows that `key` is a secret. */
const main = (folder: string) => `
  variable "name" {}
  variable "key" {
    default   = "${'long-secret-'.repeat(100)}"
    sensitive = true
  }
  resource "terraform_data" "it" {
    input            = "${folder}/\${var.name}"
    triggers_replace = var.name
    provisioner "local-exec" { command = "touch \${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}"
    }
  }
  output "planned" { value = plantimestamp() }`;

async function setUp(kind: string, spec = {}, files = {}) {
  const folder = await temporaryDirectory();
  const inputs = { name: '{{ .inputs.name }}' };
  const grains = {
    vm: { kind, spec: { source: { path: 'module' }, inputs, outputs: ['planned'], ...spec } },
  };
  const outputs = { planned: { value: '{{ .grains.vm.outputs.planned }}' } };
  const space = await server.createSpace({
    'module/main.tf': main(folder),
    'blueprints/app.yaml': blueprint({ inputs: { name: {} }, grains, outputs }),
    'blueprints/outer.yaml': blueprint({
      inputs: { name: {} },
      grains: { app: nestedGrain('blueprints/app.yaml', inputs) },
    }),
    ...files,
  });
  const forbid = (...forbidden: string[]) => bindPolicy(server, space, NAMES, { forbidden });
  const refusal = (name: string) =>
    `The policy "${space.name}" refuses this: ${name} is forbidden, even with ******`;
  return { space, forbid, refusal, living: () => readdirSync(folder) };
}

const outcomes = async (environment) =>
  (await environment.runs()).map(({ phase, status }) => `${phase} ${status}`);

describe.each(terraformsInPass)('$kind', ({ kind }) => {
  test('a policy stops a plan before anything is applied, says why without secrets, and is not retried', async () => {
    const { space, forbid, refusal, living } = await setUp(kind, { retries: 2 });
    await forbid('huge');
    const environment = await space.launch('outer', { name: 'huge' });
    expect((await environment.settled()).state.errors).toMatchObject([
      { code: 'policy_denied', message: expect.stringContaining(refusal('huge')) },
    ]);
    expect(await environment.log('app/vm')).not.toContain('long-secret');
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(await outcomes(environment)).toEqual(['deploy failed']);
    expect(living()).toEqual([]);
  });

  test('a preview foresees a refusal, a refused update leaves the grain as it was, and teardown is never refused', async () => {
    const { space, forbid, refusal, living } = await setUp(kind);
    await forbid('huge');
    const environment = await space.launch('app', { name: 'small' });
    expect((await environment.settled()).computed_status).toBe('Active');
    const stored = () => server.sql(`SELECT scope FROM grains WHERE environment_id = '${environment.id}'`);
    const before = await stored();

    const preview = await environment.operate({ kind: 'preview', inputs: { name: 'huge' } });
    expect(preview.grains).toMatchObject([{ action: 'change', changes: [{ summary: 'replace' }] }]);
    expect(preview.errors[0].message).toContain(`The update would be refused. ${refusal('huge')}`);
    const update = await environment.operate({ kind: 'update', inputs: { name: 'huge' } });
    expect(update).toMatchObject({
      status: 'failed',
      errors: [{ message: expect.stringContaining(refusal('huge')) }],
    });
    expect([living(), await stored()]).toEqual([['small'], before]);

    await bindPolicy(server, space, 'package torque.terraform_plan\ndeny contains "never"');
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(living()).toEqual([]);
  });

  test('a policy that is added while a plan awaits its approval holds, and nobody is asked about a refused plan', async () => {
    const { space, forbid, refusal, living } = await setUp(kind, { 'auto-approve': false });
    const environment = await space.launch('app', { name: 'huge' });
    await environment.settled();
    await forbid('huge');
    await environment.decide('approve');
    expect((await environment.settled()).state.errors[0].message).toContain(refusal('huge'));
    expect((await environment.operate({ kind: 'reconcile' })).status).toBe('failed');
    expect(await outcomes(environment)).toEqual(['plan succeeded', 'deploy failed', 'plan failed']);
    expect(living()).toEqual([]);
  });

  test("Manual holds a plan for the policy's approvers, and that very plan is applied", async () => {
    const { space, living } = await setUp(kind);
    const [member, approver] = [
      await addUser(server, { [space.name]: 'Space Member' }),
      await addUser(server, { [space.name]: 'Space Member' }),
    ];
    await bindPolicy(
      server,
      space,
      ASKS,
      {},
      { approver_users: [approver.email], forbid_self_approval: true },
    );
    await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app', repository_name: 'assets' });
    const { id } = await member.call('POST', `${space.path}/environments`, {
      blueprint_name: 'app',
      inputs: { name: 'small' },
    });
    const [own, theirs] = [member.environmentAt(space.path, id), approver.environmentAt(space.path, id)];
    await own.settled();
    const { approvals } = await member.call('GET', `${own.path}/approvals`);
    expect(approvals).toMatchObject([
      { policy: space.name, grain: 'vm', users: [approver.email], barred_users: [member.email] },
    ]);
    expect(approvals[0].message).toMatch(/plan: it is new, with \*{6}\n[^]*1 to add/);
    const attempt = await member.request('POST', `${own.path}/approvals/${approvals[0].id}`, {
      decision: 'approve',
    });
    expect([attempt.status, living()]).toEqual([403, []]);

    await theirs.decide('approve');
    expect((await own.settled()).computed_status).toBe('Active');
    const [{ value: plannedAt }] = (await own.details()).state.outputs;
    expect(approvals[0].message).toContain(plannedAt);
    expect([await outcomes(own), living()]).toEqual([['plan succeeded', 'deploy succeeded'], ['small']]);

    // The next plan needs an approval of its own.
    const update = await own.submit({ kind: 'update', inputs: { name: 'other' } });
    await own.settled();
    await theirs.decide('deny');
    expect([(await own.operation(update)).status, living()]).toEqual(['failed', ['small']]);
  });

  test('a policy that turns Manual while a plan waits is not passed over, and a denial outranks it', async () => {
    const { space, living } = await setUp(kind, { 'auto-approve': false });
    const environment = await space.launch('app', { name: 'small' });
    await environment.settled();
    await bindPolicy(server, space, ASKS);
    await environment.decide('approve');
    await environment.settled();
    const { approvals } = await server.call('GET', `${environment.path}/approvals?status=pending`);
    expect([approvals.map(({ name }) => name), living()]).toEqual([['plan', space.name], []]);

    const huge = await space.launch('app', { name: 'huge' });
    expect((await huge.settled()).state.errors).toMatchObject([{ code: 'policy_denied' }]);
  });

  test('a policy that cannot be evaluated refuses the plan, and says why', async () => {
    const { space, living } = await setUp(kind);
    await bindPolicy(server, space, 'package torque.terraform_plan\nresult := {"decision": "Maybe"}');
    const environment = await space.launch('app', { name: 'small' });
    expect((await environment.settled()).state.errors).toMatchObject([
      {
        code: 'policy_failed',
        message: expect.stringContaining('its "result" is not an object whose "decision"'),
      },
    ]);
    expect(living()).toEqual([]);
  });

  test('the plan that a script has put in its place is the one that is checked', async () => {
    const script = `cd "$TORQUE_TF_MODULE_PATH" && "$TORQUE_TF_EXECUTABLE" plan -var name=huge -out "$TORQUE_TF_PLAN_PATH"`;
    const scripts = { 'post-tf-plan': { source: { path: 'replan.sh' } } };
    const { space, forbid, refusal, living } = await setUp(kind, { scripts }, { 'replan.sh': script });
    await forbid('huge');
    const environment = await space.launch('app', { name: 'small' });
    expect((await environment.settled()).state.errors[0].message).toContain(refusal('huge'));
    expect(living()).toEqual([]);
  });
});
