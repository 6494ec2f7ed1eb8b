import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const EVENT = '{"ref": "refs/heads/main",  "pusher": "ü"}';
const sign = (secret: string) => createHmac('sha256', secret).update(EVENT).digest('hex');

test.each([
  ['GitHub', (secret: string) => ({ 'x-hub-signature-256': `sha256=${sign(secret)}` })],
  ['Gitea', (secret: string) => ({ 'x-gitea-signature': sign(secret) })],
  ['GitLab', (secret: string) => ({ 'x-gitlab-token': secret })],
])('a push event of %s syncs the repository, if it has the secret', async (_, headersOf) => {
  const space = await server.createSpace();
  const webhook = `${space.path}/repositories/assets/webhook`;
  const stale = await server.call('POST', webhook);
  const { url, secret } = await server.call('POST', webhook);
  const host = connectTo(() => url, '');
  const push = async (headers: object) => (await host.request('POST', '', EVENT, headers)).status;
  await space.repository.commit({ 'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true') } }) });

  expect([await push({}), await push(headersOf(stale.secret)), await push(headersOf(secret))]).toEqual([
    401, 401, 202,
  ]);
  await expect.poll(() => server.call('GET', `${space.path}/blueprints`)).toMatchObject([{ name: 'app' }]);
  await server.call('DELETE', webhook);
  expect(await push(headersOf(secret))).toBe(401);
});
