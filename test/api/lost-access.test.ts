import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const files = {
  'blueprints/app.yaml': blueprint({ grains: { web: ansibleGrain('site.yaml') } }),
  'site.yaml': '',
};

let server: TestServer;
let other: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  const { databaseUrl, secretKey } = server.options;
  other = await startTestServer({ concurrency: 0, databaseUrl, secretKey });
  space = await server.createSpace(files);
});

const addDeveloper = () => addUser(server, { [space.name]: 'Space Developer' });

/** Resolves once the stream is open. It is on another server than the one that takes the access away. */
const open = (path: string, token: string) =>
  fetch(other.url() + path, { headers: { authorization: `Bearer ${token}` } });

const LOSSES = {
  async 'is deleted'() {
    const { email, token } = await addDeveloper();
    return { token, lose: () => server.call('DELETE', `/api/accounts/users/${email}`) };
  },
  async 'logs out'() {
    const { call, token } = await addDeveloper();
    return { token, lose: () => call('POST', '/api/accounts/logout') };
  },
  async 'has the token revoked'() {
    const { id, token } = await spaceTokenOf(await addDeveloper(), space.name);
    return { token, lose: () => server.call('DELETE', `/api/long-token/${space.name}/${id}`) };
  },
  async 'has the token expire'() {
    const { email, token } = await addDeveloper();
    return { token, lose: () => server.sql(`UPDATE tokens SET expires_at = now() WHERE id = '${email}'`) };
  },
  async 'gets a lower role'() {
    const { email, token } = await addDeveloper();
    return {
      token,
      lose: () => server.call('POST', `${space.path}/users`, { email, space_role: 'Space Member' }),
    };
  },
  async 'is no longer a Space Viewer'() {
    const { email, token } = await addUser(server, { [space.name]: 'Space Viewer' });
    return { token, lose: () => server.call('DELETE', `${space.path}/users/${email}`) };
  },
  async 'is a service account that is removed'() {
    await server.call('POST', `${space.path}/service_accounts`, { name: 'ci', space_role: 'Space Viewer' });
    const { token } = await spaceTokenOf(server, space.name, 'service_account=ci');
    return { token, lose: () => server.call('DELETE', `${space.path}/service_accounts/ci`) };
  },
  async 'leaves the group'() {
    const { email, token } = await addUser(server);
    const roles = [{ space_name: space.name, space_role: 'Space Developer' }];
    await server.call('POST', '/api/groups', { group_name: 'team', users: [email], space_roles: roles });
    return { token, lose: () => server.call('PUT', '/api/groups/team', { users: [] }) };
  },
};

test.concurrent.each(Object.keys(LOSSES))('quiet streams and waits end when their user %s', async (loss) => {
  const { token, lose } = await LOSSES[loss]();
  const { path, runs } = await space.launch('app');
  const [{ id: run }] = await runs();
  const waits = [path, `${path}/outputs`].map((url) => open(`${url}?wait=3600`, token));
  const streams = await Promise.all(
    [`${path}/events`, `${path}/runs/${run}/log?follow=true`].map((url) => open(url, token)),
  );
  expect(streams).toMatchObject([{ status: 200 }, { status: 200 }]);
  await lose();
  await Promise.all(streams.map((stream) => stream.text()));
  for (const { status } of await Promise.all(waits)) expect([401, 403, 404]).toContain(status);
});

test('a stream gives nothing that happened after its user was deleted', async () => {
  const { token, lose } = await LOSSES['is deleted']();
  const environment = await space.launch('app');
  const stream = await open(`${environment.path}/events`, token);
  await lose();
  await standInFor(server).work(environment);
  await environment.end();
  expect(await stream.text()).not.toMatch(/running|Deployed|Ended/);
});

test("a new user with a deleted one's address gets none of their rights to an environment", async () => {
  const { email, call } = await addDeveloper();
  const gated = blueprint({
    grains: {
      web: {
        ...ansibleGrain('site.yaml', { source: { store: 'assets', path: 'site.yaml' } }),
        approvals: { channels: [{ type: 'user', users: email }] },
      },
    },
  });
  const launchers = [
    [call, {}],
    [server.call, { owner_email: email.toUpperCase() }],
    [server.call, { collaborators: { collaborators_emails: [email] } }],
    [server.call, { base64_standalone_blueprint: btoa(gated) }],
  ] as const;
  const paths: string[] = [];
  for (const [send, fields] of launchers) {
    const { id } = await send('POST', `${space.path}/environments`, { blueprint_name: 'app', ...fields });
    paths.push(`${space.path}/environments/${id}`);
  }
  await server.call('DELETE', `/api/accounts/users/${email}`);

  const next = await addUser(server, { [space.name]: 'Space Member' }, { email, first_name: 'Next' });
  expect(await next.call('GET', `${space.path}/environments`)).toEqual([]);
  for (const path of paths) expect((await next.request('GET', path)).status).toBe(404);

  await server.call('POST', `${space.path}/users`, { email, space_role: 'Space Developer' });
  expect(await next.call('GET', `${space.path}/environments?filter=my`)).toEqual([]);
  for (const path of paths) {
    expect((await next.request('GET', `${path}/outputs?reveal=true`)).status).toBe(403);
    expect((await next.call('GET', path)).owner.first_name).not.toBe('Next');
  }
  const approvals = `${String(paths.at(-1))}/approvals`;
  const [{ id }] = (await next.call('GET', approvals)).approvals;
  expect((await next.request('POST', `${approvals}/${id}`, { decision: 'approve' })).status).toBe(403);
  const own = await next.call('POST', `${space.path}/environments`, { blueprint_name: 'app' });
  expect(await next.call('GET', `${space.path}/environments?filter=my`)).toMatchObject([{ id: own.id }]);
});
