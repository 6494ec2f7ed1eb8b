import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../../support/client.ts';
import { createRepository } from '../../support/git.ts';
import { addUser } from '../../support/people.ts';
import { startReceiver } from '../../support/receiver.ts';
import { startServerWithRoutes } from '../../support/routes.ts';
import { createJudge, send } from './judge.ts';
import { requestsFor } from './requests.ts';

/** For a deeper search: ODD_SEED=2 ODD_SCALE=20 npm test -- odd */
const SEED = Number(process.env.ODD_SEED ?? 1);
const SCALE = Number(process.env.ODD_SCALE ?? 1);
/** Reads come after writes, so that they meet whatever odd thing was stored. */
const ORDER = ['POST', 'PUT', 'GET', 'DELETE'];
const SPACE = '/api/spaces/:space';
/** Older spellings, which the document leaves out. */
const TWINS = {
  'POST /sandbox': `POST ${SPACE}/environments`,
  'DELETE /sandbox/:id': `DELETE ${SPACE}/environments/:id`,
  'PUT /environments/:id/update_env': `POST ${SPACE}/environments/:id/update_v2`,
  'POST /repositories/:name': `POST ${SPACE}/repositories`,
};

/** It waits for an approval, so no long poll waits. With no agent, nothing that is generated is ever executed. */
const APP = blueprint({
  inputs: { app: { default: 'x' }, list: { type: 'list', default: [] } },
  outputs: { app: { value: '{{ .inputs.app }}' } },
  grains: {
    app: shellGrain('echo {{ .inputs.app }}'),
    gated: { ...shellGrain('true'), approvals: { channels: [{ type: 'user', users: 'dev@example.com' }] } },
  },
});

test(
  'no odd request to any route gets a 500, or a reply that the document does not describe',
  { timeout: 120_000 * SCALE },
  async () => {
    // With no public address, the server asks no generated issuer for its configuration.
    const { server, routes } = await startServerWithRoutes({ concurrency: 0, rateLimit: 0 });
    const document = await server.call('GET', '/openapi.json');
    const judge = createJudge(document);
    const setting = await furnish(server);
    const faults = new Map<string, string>();
    const reached = new Set<string>();
    const tried = routes
      .filter(({ method, url }) => method !== 'HEAD' && /^\/(api\/|healthz|readyz|metrics)/.test(url))
      .filter(({ url }) => !url.startsWith('/api/agent/'))
      .sort((a, b) => rank(a) - rank(b));

    for (const [index, { method, url }] of tried.entries()) {
      const operation = describedAs(document, method, url);
      const context = { ...(await setting(method, url)), schemas: document.components.schemas };
      const numRuns = SCALE * (operation.requestBody ? 30 : 4 + 2 * (operation.parameters?.length ?? 0));
      const requests = fc.sample(requestsFor(url, operation, context), {
        seed: SEED * 1000 + index,
        numRuns,
        unbiased: true,
      });
      const lanes = [0, 1, 2, 3].map(async () => {
        for (let sent; (sent = requests.pop());) {
          const reply = await send(server.url(), server.token, method, sent);
          // An odd segment can lead to another route, or to none.
          const fault = reply.text.includes('"route_not_found"') ? undefined : judge(operation, reply);
          if (reply.status < 300) reached.add(`${method} ${url}`);
          const example = `${sent.path.slice(0, 250)} ${String(sent.body).slice(0, 400)} => ${reply.text.slice(0, 150)}`;
          if (fault) faults.set(`${method} ${url} ${reply.status}: ${fault}`, example);
        }
      });
      await Promise.all(lanes);
    }
    expect([...faults].map((fault) => fault.join(' for '))).toEqual([]);
    expect({}).not.toHaveProperty('polluted');
    // Requests that were all turned away at the door would prove little.
    expect(reached.size / tried.length).toBeGreaterThan(0.7);
  },
);

/** Within a method, what holds other things is removed last. */
function rank({ method, url }) {
  return ORDER.indexOf(method) * 1000 + (method === 'DELETE' ? -url.length : 0);
}

function describedAs(document, method: string, url: string) {
  const [twinMethod, twinUrl] = (TWINS[`${method} ${url.replace(SPACE, '')}`] ?? `${method} ${url}`).split(
    ' ',
  );
  const operation = document.paths[twinUrl.replace(/:(\w+)/g, '{$1}')]?.[twinMethod.toLowerCase()];
  expect(operation, `${method} ${url} is not in the document`).toBeDefined();
  return operation;
}

/** Creates one of everything, and gives a function that names them for a route. */
async function furnish(server) {
  const space = await server.createSpace({ 'blueprints/app.yaml': APP, 'blueprints/untouched.yaml': APP });
  const addresses = {
    repository_url: (await createRepository({ README: '' })).path,
    web_hook: (await startReceiver()).url,
  };
  const { email } = await addUser(server, { [space.name]: 'Space Member' });
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  await server.call('POST', '/api/groups', { group_name: 'app' });
  const webhook = await server.call('POST', `${space.path}/subscriptions`, {
    name: 'app',
    target: { web_hook: addresses.web_hook },
    event_types: ['EnvironmentEnded'],
  });
  const delivery = await server.call('POST', `${space.path}/subscriptions/${webhook}/ping`);
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'spare',
    repository_url: addresses.repository_url,
  });
  for (const level of ['/api', space.path]) {
    await server.call('POST', `${level}/settings/parameters`, { name: 'app', value: 'app' });
    await server.call('POST', `${level}/settings/credentialstore`, {
      name: 'app',
      cloud_type: 'generic',
      credential_data: { type: 'generic', env: { APP: 'app' } },
    });
  }
  let environment;

  return async (method: string, url: string) => {
    if (!environment?.isFresh && /:id|:run|feed/.test(url)) {
      const { id, path, runs } = await space.launch('untouched', {}, { duration: 'PT1H' });
      const { approvals } = await server.call('GET', `${path}/approvals`);
      environment = { id, run: (await runs())[0].id, approval: approvals[0].id, isFresh: true };
    }
    // The log of an open run can be followed for ever.
    if (method === 'GET' && url.includes(':run'))
      await server.request(
        'POST',
        `${space.path}/environments/${environment.id}/runs/${environment.run}/cancel`,
      );
    if (environment && method !== 'GET' && url.includes(':id')) environment.isFresh = false;
    const isAboutSpace = method !== 'GET' && url.endsWith('/spaces/:space');
    if (isAboutSpace) await server.call('POST', '/api/spaces', { name: method });
    const repository = method === 'GET' || url.endsWith('policies') ? 'assets' : 'spare';
    const fresh = fc.nat().map((number) => `n${String(number)}`);
    const params = {
      ...{ ...environment, email, webhook, repository, delivery: delivery.id },
      space: isAboutSpace ? method : space.name,
      name: url.includes('/repositories/:name') ? repository : 'app',
    };
    const known = {
      ...{ ...addresses, email, users: email, sandbox_id: environment?.id, subscriptionId: webhook },
      ...{ space_name: space.name, allowed_space_names: space.name, allowed_targets: '127.0.0.1' },
      ...{ duration: 'PT1H', default_duration: 'PT1H', default_extend: 'PT1H', max_duration: 'P1D' },
      ...{ max_active_environments: 100_000, always_on: false, after: '1', before: '9' },
      ...{
        repository_name: url.includes('/repositories') ? 'spare' : 'assets',
        cloud_type: 'generic',
        branch: 'main',
        password: 'too short',
      },
      ...Object.fromEntries(
        ['base64_standalone_blueprint', 'blueprint_raw_64'].map((field) => [field, btoa(APP)]),
      ),
    };
    return {
      addresses,
      params: constants(params),
      known: {
        ...constants(known),
        ...(isAboutSpace
          ? { name: fc.constant(method) }
          : method === 'POST' && { name: fresh, group_name: fresh }),
        ...(method === 'POST' && url.includes('/repositories') && { repository_name: fresh }),
        ...(url.endsWith('/accounts/users') && { email: fresh.map((name) => `${name}@example.com`) }),
      },
    };
  };
}

function constants(values: object) {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, fc.constant(value)]],
    ),
  );
}
