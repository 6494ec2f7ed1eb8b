import { expect, test, vi } from 'vitest';
import { startTestServer } from '../support/server.ts';
import { useOpa } from '../support/tools.ts';
import { codeOf, createGovernedSpace, DURATION, LIMITS } from './setup.ts';

useOpa();
const server = await startTestServer();
const { call, request } = server;

const V0 = `package torque.environment
import future.keywords.if
is_named { startswith(input.blueprint.name, data.blueprint_name) }
result = {"decision": "Denied", "reason": "restricted"} if { is_named }
`;

test('a policy keeps its commit until it is updated, and outlasts its repository', async () => {
  const space = await createGovernedSpace(server, DURATION, { data: LIMITS });
  const first = await space.repository.head();
  expect(space.policy).toMatchObject({
    commit: first,
    package_name: 'torque.environment',
    rego_version: 'v1',
    missing_data: [],
  });
  const saved = Buffer.from(`\uFEFF${V0.replaceAll('\n', '\r\n')}`, 'utf16le');
  const second = await space.repository.commit({ 'policy.rego': saved });
  await call('POST', `${space.path}/repositories/assets/update`);
  expect((await space.tryLaunch({ duration: 'P2D' })).text).toContain('1440 minutes is the most');

  expect(codeOf(await request('POST', `${space.policyPath}/update`))).toBe('422 data_missing');
  const updated = await call('POST', `${space.policyPath}/update`, { data: { blueprint_name: 'ap' } });
  expect(updated).toMatchObject({ commit: second, rego_version: 'v0', source: V0 });
  const stale = await request('PATCH', space.policyPath, { data: {} }, { 'if-match': space.policy.version });
  expect(stale.status).toBe(412);

  expect((await call('GET', `${space.path}/repositories/assets/dependents`)).dependents).toContainEqual(
    expect.objectContaining({ type: 'rego_policy', total: 1 }),
  );
  await call('DELETE', `${space.path}/repositories?repository_name=assets`);
  await call('POST', `${space.path}/repositories`, {
    repository_name: 'other',
    repository_url: space.repository.path,
  });
  expect((await space.tryLaunch()).text).toContain('restricted');
  expect(codeOf(await request('POST', `${space.policyPath}/update`))).toBe('409 repository_gone');
  const back = { space_name: space.name, repository_name: 'other', commit: first, data: { max_minutes: 1 } };
  expect(await call('POST', `${space.policyPath}/update`, back)).toMatchObject({
    commit: first,
    missing_data: ['free_minutes'],
  });
});

test('a policy binds the spaces that it names, and all when it names none', async () => {
  const space = await createGovernedSpace(server, V0, { data: { blueprint_name: '' }, spaces: ['default'] });
  const plan = async () => (await request('POST', `${space.path}/plans`, { blueprint_name: 'app' })).status;
  expect(await plan()).toBe(200);
  const { repository_name, path, data } = space.policy;
  await call('POST', '/api/policies', { name: 'all', space_name: space.name, repository_name, path, data });
  expect(await plan()).toBe(422);
  expect(await call('GET', '/api/policies?search=all')).toMatchObject([{ name: 'all', spaces: null }]);
  await call('DELETE', '/api/policies/all');
  expect(await plan()).toBe(200);
});

test('a policy that could never work is refused with the cause', async () => {
  const space = await createGovernedSpace(
    server,
    V0,
    {},
    {
      'broken.rego': 'package torque.environment\n\nresult := {',
      'network.rego': 'package torque.environment\nresult := http.send(data.request)',
      'package.rego': 'package torque.environments\nresult := 1',
      'rule.rego': 'package torque.environment\nallow := false',
      'large.rego': '#'.repeat(300_000),
    },
  );
  const add = (fields: object) =>
    request('POST', '/api/policies', {
      name: 'new',
      space_name: space.name,
      repository_name: 'assets',
      path: 'policy.rego',
      ...fields,
    });
  const cases: [object, string, string][] = [
    [{ path: 'broken.rego' }, '422 invalid_rego', 'line 3'],
    [{ path: 'network.rego' }, '422 invalid_rego', 'may not call http.send'],
    [{ path: 'package.rego' }, '422 unknown_package', 'torque.environments'],
    [{ path: 'rule.rego' }, '422 rule_missing', 'result'],
    [{ path: 'large.rego' }, '422 policy_too_large', '256 KiB'],
    [{ path: 'polcy.rego' }, '422 file_not_found', 'policy.rego'],
    [{ spaces: ['nowhere'] }, '422 space_not_found', 'nowhere'],
    [{ spaces: [] }, '400 invalid_request', 'spaces'],
    [{ data: [] }, '400 invalid_request', 'must be an object'],
    [{ approver_groups: ['nobody'] }, '422 group_not_found', 'nobody'],
    [{ name: space.name }, '409 policy_exists', space.name],
  ];
  for (const [fields, code, words] of cases) {
    const reply = await add(fields);
    expect([codeOf(reply), reply.text]).toEqual([code, expect.stringContaining(words)]);
  }
});

test('a policy that runs past the time limit refuses, and holds up no other space meanwhile', async () => {
  const endless = `package torque.environment
steps := numbers.range(1, 2000)
result := {"decision": "Denied"} if { some a in steps; some b in steps; some c in steps; a + b + c == input.space_name }`;
  const [slow, other] = [await createGovernedSpace(server, endless), await createGovernedSpace(server, V0)];
  const refused = slow.tryLaunch();
  const launched = other.tryLaunch();
  expect((await Promise.race([refused, launched])).status).toBe(202);
  expect((await refused).body.errors).toMatchObject([
    { code: 'policy_failed', message: expect.stringContaining('took longer than 5 seconds') },
  ]);
  expect(await call('GET', `${slow.path}/environments`)).toEqual([]);
});

test('a policy that cannot be evaluated refuses and says why, and without policies OPA is not needed', async () => {
  const conflict = 'result := {"decision": "Approved"}\nresult := {"decision": "Manual"} if input.space_name';
  const space = await createGovernedSpace(server, `package torque.environment\n${conflict}`);
  const failed = await space.tryLaunch();
  expect([codeOf(failed), failed.text]).toEqual([
    '422 policy_failed',
    expect.stringContaining('multiple outputs'),
  ]);

  vi.stubEnv(
    'PATH',
    process.env
      .PATH!.split(':')
      .filter((folder) => !folder.includes('/opa/'))
      .join(':'),
  );
  expect((await space.tryLaunch()).text).toContain('OPA is not installed');
  await call('PATCH', space.policyPath, { is_enabled: false });
  expect((await (await space.launch('app')).settled()).computed_status).toBe('Active');
  vi.unstubAllEnvs();
});
