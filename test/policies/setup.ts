import { readFileSync } from 'node:fs';
import { blueprint, shellGrain } from '../support/client.ts';
import type { Files } from '../support/git.ts';
import type { TestServer } from '../support/server.ts';

/** The guide's own example. */
export const DURATION = /```rego\n([^`]*)```/.exec(readFileSync('docs/guides/policies.md', 'utf8'))![1];
export const LIMITS = { max_minutes: 1440, free_minutes: 480 };

export const APP = {
  inputs: { size: { default: 'small' }, password: { default: 'hunter2-hunter2', sensitive: true } },
  outputs: { size: { value: '{{ .inputs.size }}' } },
  grains: { app: shellGrain('echo {{ .inputs.size }}') },
};

/** A space with the published blueprint `app`, and a policy of the space's name that binds it alone. */
export async function createGovernedSpace(
  server: TestServer,
  source: string,
  fields = {},
  files: Files = {},
) {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint(APP),
    'policy.rego': source,
    ...files,
  });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  const policy = await server.call('POST', '/api/policies', {
    ...{ name: space.name, space_name: space.name, repository_name: 'assets', path: 'policy.rego' },
    ...{ spaces: [space.name], ...fields },
  });
  return {
    ...{ ...space, policy, policyPath: `/api/policies/${space.name}` },
    tryLaunch: (body = {}, user: Pick<TestServer, 'request'> = server) =>
      user.request('POST', `${space.path}/environments`, { blueprint_name: 'app', ...body }),
  };
}

export const codeOf = ({ status, body }) => `${status} ${body.errors?.[0].code}`;
