import { expect, test, vi } from 'vitest';
import { recover } from '../../src/cli/recover.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { connectTo } from '../support/client.ts';
import { createSigningKey, startServerWithProvider } from '../support/identity-provider.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';

const SSO = '/api/settings/sso';
const password = 'several unrelated words';
const { server, provider } = await startServerWithProvider();
const { call, request } = server;
await call('PUT', SSO, provider.settings);
await call('POST', '/api/groups', { group_name: 'admins', idp_identifier: 'it', account_role: 'Admin' });

const verified = (name: string, more = {}) => ({
  email: `${name}@example.com`,
  email_verified: true,
  ...more,
});
const codeOf = ({ body }) => body.errors?.[0].code;
const logIn = (email: string, given = password) =>
  request('POST', '/api/accounts/any/login', { email, password: given });
const finish = (answer: object) => request('POST', '/api/accounts/sso/finish', answer);

async function answerFor(subject: string, claims: object = verified(subject)) {
  provider.accounts[subject] = claims;
  const { url, ticket } = await call('POST', '/api/accounts/sso/start');
  return { ticket, query: await provider.authorize(url, subject) };
}

async function signIn(subject: string, claims?: object) {
  const { access_token } = await call('POST', '/api/accounts/sso/finish', await answerFor(subject, claims));
  const user = connectTo(server.url, access_token);
  return { ...user, me: () => user.call('GET', '/api/accounts/me') };
}

test('each login replaces what the claims gave, also for older tokens, and keeps what an admin gave', async () => {
  await call('POST', '/api/groups', { group_name: 'testers', idp_identifier: 'qa' });
  const claims = { groups: ['qa', 'admins'], space_name: 'absent,default', space_role: 'Space Admin' };
  const user = await signIn('mover', verified('mover', claims));
  expect(await user.me()).toMatchObject({
    account_role: 'Member',
    groups: ['testers'],
    space_roles: [{ space_name: 'default', space_role: 'Space Admin' }],
  });
  const token = await spaceTokenOf(user, 'default');
  await call('POST', '/api/spaces/default/users', { email: 'mover@example.com' });
  expect(await call('GET', '/api/spaces/default/users?search=mover')).toMatchObject([
    { from_provider: true },
    { from_provider: false },
  ]);
  await call('POST', '/api/groups', { group_name: 'manual', users: ['mover@example.com'] });
  await call('PUT', '/api/groups/testers', await call('GET', '/api/groups/testers'));

  await signIn('mover');
  expect(await token.call('GET', '/api/accounts/me')).toMatchObject({
    groups: ['manual'],
    space_roles: [{ space_role: 'Space Member' }],
  });
});

test("neither a password nor a group's new identifier keeps what the provider gave", async () => {
  const { email } = await addUser(server, {}, { password });
  await call('POST', '/api/groups', { group_name: 'moved', idp_identifier: 'old' });
  const user = await signIn('both', { email, email_verified: true, groups: ['old', 'qa'] });
  await call('PATCH', '/api/groups/moved', { idp_identifier: 'new' });
  expect((await user.me()).groups).toEqual(['testers']);
  await logIn(email);
  expect((await user.me()).groups).toEqual([]);
});

test('only a verified address links a user, and after that only the subject counts', async () => {
  const { email } = await addUser(server, {}, { account_role: 'Admin' });
  const refusal = async (subject: string, claims: object) =>
    codeOf(await finish(await answerFor(subject, claims)));
  expect(await refusal('first', { email, email_verified: false })).toBe('email_unverified');
  for (const reserved of ['admin@localhost', 'ci@default.service.invalid'])
    expect(await refusal('first', { email: reserved, email_verified: true })).toBe('email_taken');
  const first = await signIn('first', { email: email.toUpperCase(), email_verified: true });
  expect(await first.me()).toMatchObject({ email, account_role: 'Admin' });
  expect(await refusal('second', { email, email_verified: true })).toBe('email_taken');
  expect((await (await signIn('first', verified('mover'))).me()).email).toBe(email);

  await call('DELETE', `/api/accounts/users/${email}/identity`);
  expect((await first.request('GET', '/api/accounts/me')).status).toBe(401);
  expect((await (await signIn('second', { email, email_verified: true })).me()).email).toBe(email);
});

test('an answer is good once, with its own ticket and a token that the provider signed', async () => {
  const [answer, other] = [await answerFor('once'), await answerFor('once')];
  expect(codeOf(await finish({ ...answer, ticket: other.ticket }))).toBe('sso_failed');
  expect(codeOf(await finish({ ...answer, ticket: 'made up' }))).toBe('sso_failed');
  expect((await finish(answer)).status).toBe(200);
  expect(codeOf(await finish(answer))).toBe('sso_failed');
  provider.swapNextToken({ key: createSigningKey() });
  expect((await finish(other)).text).toContain('signature verification failed');

  const { entries } = await call('GET', '/api/settings/audit?action=logInWithProvider&take=3');
  expect(entries.map(({ actor }) => actor)).toEqual(['unknown', 'unknown', 'once@example.com']);
});

test('settings that cannot work are refused, and the secret is never shown or sent elsewhere', async () => {
  const { issuer, client_id, client_secret } = provider.settings;
  const save = async (changes: object) =>
    codeOf(await request('PUT', SSO, { issuer, client_id, ...changes }));
  expect(await save({ issuer: `${issuer}/other` })).toBe('client_secret_required');
  expect(await save({ issuer: `${issuer}/other`, client_secret })).toBe('provider_unavailable');
  expect(await save({ client_id: 'untried', allow_passwords: false })).toBe('sso_unproven');
  const stored = [
    await call('GET', SSO),
    await server.sql('TABLE sso_settings'),
    await call('GET', '/api/settings/audit'),
  ];
  expect(JSON.stringify(stored)).not.toContain(client_secret);
});

test('with passwords off, their logins end, and only one from "grainyard recover" works, for a day', async () => {
  const user = await addUser(server, {}, { password });
  const admin = await signIn('admin', verified('admin', { groups: ['it'] }));
  await admin.call('PUT', SSO, { ...provider.settings, allow_passwords: false });
  expect(await call('GET', '/api/accounts/login_methods')).toEqual({ sso: true, password: false });
  expect((await user.request('GET', '/api/accounts/me')).status).toBe(401);
  expect((await logIn(user.email)).text).toContain('Passwords are turned off');
  const rotated = await admin.call('PUT', SSO, { ...provider.settings, client_secret: 'a newer secret' });
  expect(rotated.allow_passwords).toBe(false);
  expect(codeOf(await admin.request('DELETE', SSO))).toBe('no_admin_left');

  const log = vi.spyOn(console, 'log').mockReturnValue();
  const { databaseUrl, dataDir } = server.options;
  await recover('rescuer@example.com', readSettings({ dataDir }, { DATABASE_URL: databaseUrl }));
  const recovered = String(log.mock.lastCall).split(' ').at(-1);
  log.mockRestore();
  expect((await logIn('rescuer@example.com', recovered)).status).toBe(200);
  await server.sql("UPDATE users SET recovered_until = recovered_until - interval '1 day'");
  expect((await logIn('rescuer@example.com', recovered)).status).toBe(401);

  await admin.call('DELETE', SSO);
  expect((await admin.me()).account_role).toBe('Member');
  expect((await logIn(user.email)).status).toBe(200);
  expect(codeOf(await request('POST', '/api/accounts/sso/start'))).toBe('sso_not_configured');
});
