import Fastify from 'fastify';
import { expect, test } from 'vitest';
import { guardRoutes } from '../../src/api/guard/guard.ts';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';
import { startServerWithRoutes } from '../support/routes.ts';
import { EVERYONE, FOR_LIMITED_TOKENS, TABLE } from './permissions-table.ts';

const shorten = (url: string) => url.replace('/api/spaces/:space', 'S').replace('S/environments/:id', 'E');

test('every route lets in exactly those whom the table names', async () => {
  const { server, routes } = await startServerWithRoutes();
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { approver: null },
      grains: {
        a: shellGrain('true'),
        b: {
          ...shellGrain('true'),
          approvals: { channels: [{ type: 'user', users: '{{ .inputs.approver }}' }] },
        },
      },
    }),
  });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  const as = (role: string) => addUser(server, { [space.name]: `Space ${role}` });
  const admin = await addUser(server, {}, { account_role: 'Admin' });
  const owner = await as('Member');
  await server.call('POST', `${space.path}/service_accounts`, { name: 'ci', space_role: 'Space Admin' });
  const callers = {
    'account admin': admin,
    'space admin': await as('Admin'),
    "account admin's space token": await spaceTokenOf(admin, space.name),
    developer: await as('Developer'),
    "admin service account's token": await spaceTokenOf(admin, space.name, 'service_account=ci'),
    owner,
    'limited token that launched it': await spaceTokenOf(owner, space.name, 'blueprints=app'),
    'limited token of another pipeline': await spaceTokenOf(owner, space.name, 'blueprints=app'),
    'read-only collaborator': await as('Member'),
    'space viewer': await as('Viewer'),
    collaborator: await as('Member'),
    approver: await as('Member'),
    member: await as('Member'),
    'admin of another space': await addUser(server, { default: 'Space Admin' }),
    "account admin's token for another space": await spaceTokenOf(admin, 'default'),
    'no token': connectTo(server.url, ''),
    'wrong token': connectTo(server.url, `gy_${'a'.repeat(43)}`),
  };
  async function launch() {
    const { id } = await callers['limited token that launched it'].call(
      'POST',
      `${space.path}/environments`,
      {
        ...{ blueprint_name: 'app', environment_name: 'app' },
        // Being named gives a Space Viewer nothing more.
        owner_email: callers['space viewer'].email,
        inputs: { approver: `${callers.approver.email},${callers['space viewer'].email}` },
        collaborators: {
          collaborators_emails: [callers.collaborator.email, callers['admin of another space'].email],
          read_only_emails: [callers['read-only collaborator'].email],
        },
      },
    );
    return server.environmentAt(space.path, id);
  }
  // The events of one that has ended come to an end too. Only a live one is found by its name.
  const environment = await launch();
  const { id } = environment;
  await environment.end();
  await (await launch()).settled();
  const params = {
    space: space.name,
    id,
    run: (await environment.runs())[0].id,
    email: 'nobody@example.com',
  };

  /** A body that is not JSON stops whoever is let in before anything changes. */
  async function isLetIn(who: string, method: string, url: string) {
    const path = `${url.replace(/:(\w+)/g, (_, name) => params[name] ?? 'app')}${url.endsWith('feed') ? `?sandbox_id=${id}` : ''}`;
    const { status, body } = await callers[who].request(method, path, method === 'GET' ? undefined : '{');
    expect(status, `${who}: ${method} ${url}`).toBeLessThan(500);
    if (method !== 'GET') expect(status).toBeGreaterThanOrEqual(400);
    const code = body.errors?.[0]?.code;
    return (
      code === 'invalid_signature' || (status !== 401 && status !== 403 && code !== 'environment_not_found')
    );
  }

  const found = {};
  // The page at /docs is a library's, and serves only its own files and the OpenAPI document.
  for (const { method, url } of routes.filter(
    (route) => route.method !== 'HEAD' && !route.url.startsWith('/docs'),
  )) {
    const answers = await Promise.all(EVERYONE.map((who) => isLetIn(who, String(method), url)));
    found[`${String(method)} ${shorten(url)}`] = EVERYONE.filter((_, index) => answers[index]);
  }
  const expected: Record<string, string[]> = {};
  for (const [who, calls] of [...TABLE, ...FOR_LIMITED_TOKENS])
    for (const call of calls.split(/\s*;\s*/)) expected[call] = [...(expected[call] ?? []), ...who];
  expect(found).toEqual(expected);

  // An environment is not reached through a space in which the caller does have a role.
  const detour = await callers['admin of another space'].request(
    'GET',
    `/api/spaces/default/environments/${id}/runs`,
  );
  expect(detour.status).toBe(404);
  const head = await fetch(server.url() + environment.path, { method: 'HEAD' });
  expect(head.status).toBe(401);
});

test('a route that declares no permission fails the start', () => {
  const app = Fastify();
  guardRoutes(app, undefined, 'token');
  expect(() => app.get('/api/forgotten', () => '')).toThrow('GET /api/forgotten declares no permission');
});
