import { expect, test } from 'vitest';
import { connectTo } from '../support/client.ts';
import { startServerWithProvider } from '../support/identity-provider.ts';
import { startMailbox } from '../support/mailbox.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';
import { useOpa } from '../support/tools.ts';
import { codeOf, createGovernedSpace, DURATION, LIMITS } from './setup.ts';

useOpa();
const mailbox = await startMailbox();
const { server, provider } = await startServerWithProvider({
  mailServer: mailbox.mailServer,
  concurrency: 2,
});
const { call, request } = server;
await call('PUT', '/api/settings/sso', provider.settings);

type User = Pick<typeof server, 'request'>;
const LONG = { duration: 'PT12H' };

async function signIn(name: string, groups: string[]) {
  const email = `${name}@example.com`;
  provider.accounts[name] = { email, email_verified: true, groups };
  const { url, ticket } = await call('POST', '/api/accounts/sso/start');
  const answer = { ticket, query: await provider.authorize(url, name) };
  return {
    email,
    ...connectTo(server.url, (await call('POST', '/api/accounts/sso/finish', answer)).access_token),
  };
}

const letLapse = (email: string) =>
  server.sql(`UPDATE users SET vouched_until = vouched_until - interval '12 hours' WHERE email = '${email}'`);

const addGroup = (name: string, space: string, role: string) =>
  call('POST', '/api/groups', {
    ...{ group_name: name, idp_identifier: name },
    space_roles: [{ space_name: space, space_role: role }],
  });

async function approve(user: User, path: string) {
  const { approvals } = await call('GET', `${path}/approvals?status=pending`);
  const reply = await user.request('POST', `${path}/approvals/${approvals[0].id}`, { decision: 'approve' });
  return reply.status === 200 ? 'approved' : codeOf(reply);
}

/** A space whose email goes to the people involved, with a service account whose limited token `maker` has made. */
async function createPipeline(policy = {}) {
  const space = await createGovernedSpace(server, DURATION, { data: LIMITS, ...policy });
  await call('POST', `${space.path}/service_accounts`, { name: 'ci', space_role: 'Space Developer' });
  const target = { type: 'Email', notify_involved: true };
  const id = await call('POST', `${space.path}/subscriptions`, { name: 'people', target });
  const maker = await addUser(server, { [space.name]: 'Space Admin' });
  const token = await spaceTokenOf(maker, space.name, 'service_account=ci&pipeline=previews');
  return {
    ...{ space, maker, token },
    launch: async (body: object) =>
      server.environmentAt(space.path, (await space.tryLaunch(body, token)).body.id),
    async expectMailOnlyTo({ email }: { email: string }) {
      await expect.poll(() => mailbox.to(email)).toHaveLength(1);
      expect(await call('GET', `${space.path}/subscriptions/${id}/deliveries`)).toHaveLength(1);
    },
  };
}

test("a pipeline's launch is approved by a group from single sign-on, but not by whoever made its token", async () => {
  const { space, maker, token, launch, expectMailOnlyTo } = await createPipeline({
    forbid_self_approval: true,
  });
  await addGroup('Leads', space.name, 'Space Viewer');
  await addGroup('staff', space.name, 'Space Member');
  await call('PATCH', '/api/groups/Leads', { add_users: [maker.email] });
  await call('PATCH', space.policyPath, { approver_groups: ['Leads'] });
  const [lead, viewer] = [await signIn('lead', ['Leads', 'staff']), await signIn('viewer', ['Leads'])];

  const { path, settled } = await launch(LONG);
  await expectMailOnlyTo(lead);
  expect(await approve(token, path)).toBe('403 not_an_approver');
  expect(await approve(viewer, path)).toBe('403 permission_denied');
  expect(await approve(maker, path)).toBe('403 self_approval');
  expect(await approve(lead, path)).toBe('approved');
  expect((await settled()).computed_status).toBe('Active');

  expect((await token.request('PUT', `${path}/extend`, { duration: 'PT1H' })).status).toBe(202);
  await call('DELETE', `/api/long-token/${space.name}/${token.id}`);
  expect(await approve(maker, path)).toBe('403 self_approval');
  expect(await approve(lead, path)).toBe('approved');
});

test("the review of a service account's update is mailed to the admins who may approve it", async () => {
  const { space, maker, token, launch, expectMailOnlyTo } = await createPipeline();
  await call('PUT', `${space.path}/repositories/assets/blueprints/app/policies`, {
    forbid_self_approval: true,
  });
  const second = await addUser(server, { [space.name]: 'Space Admin' });
  const { id, path, settled } = await launch({ duration: 'PT1H' });
  await settled();
  await token
    .environmentAt(space.path, id)
    .operate({ kind: 'update', inputs: { size: 'large' }, review: true });
  await expectMailOnlyTo(second);
  for (const user of [token, maker]) expect(await approve(user, path)).toBe('403 self_approval');
  expect(await approve(second, path)).toBe('approved');
});

test("a service account's address is refused as a recipient, whether or not the account exists", async () => {
  const target = { type: 'Email', recipients: ['ci@nowhere.service.invalid'] };
  const reply = await request('POST', '/api/spaces/default/subscriptions', { name: 'ci', target });
  expect(codeOf(reply)).toBe('422 service_address');
});

test("a token has the provider's roles and groups no longer than its user's last sign-in lasts", async () => {
  const onlyOperators = `package torque.environment
result := {"decision": "Denied", "reason": "for operators"} if not "Operators" in input.groups`;
  const space = await createGovernedSpace(server, onlyOperators);
  await addGroup('Operators', space.name, 'Space Developer');
  const user = await signIn('leaver', ['Operators']);
  const token = await spaceTokenOf(user, space.name);
  expect((await space.tryLaunch({}, token)).status).toBe(202);

  await letLapse(user.email);
  expect((await space.tryLaunch({}, token)).body.errors).toMatchObject([
    { code: 'permission_denied', hint: expect.stringContaining('Sign in again') },
  ]);
  await call('POST', `${space.path}/users`, { email: user.email, space_role: 'Space Member' });
  expect(await token.call('GET', '/api/accounts/me')).toMatchObject({
    groups: [],
    space_roles: [{ space_role: 'Space Member' }],
  });
  expect(codeOf(await space.tryLaunch({}, token))).toBe('422 policy_denied');

  await signIn('leaver', ['Operators']);
  expect((await space.tryLaunch({}, token)).status).toBe(202);
});
