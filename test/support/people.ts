import { randomBytes } from 'node:crypto';
import { hashToken } from '../../src/access/people/tokens.ts';
import { connectTo } from './client.ts';
import type { TestServer } from './server.ts';

/** A new user, logged in. The token goes straight into the database, which spares each test a password's hashing. */
export async function addUser(
  server: Pick<TestServer, 'call' | 'sql' | 'url'>,
  roles: Record<string, string> = {},
  fields: Record<string, unknown> & { email?: string } = {},
) {
  const { email = `user-${randomBytes(4).toString('hex')}@example.com` } = fields;
  await server.call('POST', '/api/accounts/users', { email, ...fields });
  for (const [space, role] of Object.entries(roles)) {
    await server.call('POST', `/api/spaces/${space}/users`, { email, space_role: role });
  }
  const token = randomBytes(16).toString('hex');
  await server.sql(`
    INSERT INTO tokens (id, hash, user_id, title, expires_at)
    SELECT '${email}', '${hashToken(token)}', id, 'login', now() + interval '1 day' FROM users WHERE email = '${email}'`);
  return { email, ...connectTo(server.url, token) };
}

export async function spaceTokenOf(user: ReturnType<typeof connectTo>, space: string, query = '') {
  const { id, access_token } = await user.call(
    'POST',
    `/api/long-token/${space}/longtoken?title=pipeline&${query}`,
  );
  return { id, ...connectTo(user.url, access_token) };
}
