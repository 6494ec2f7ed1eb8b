import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../problem.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { listRepositories, pickRepository, requestSync } from './repositories.ts';

const PURPOSE = 'pushSecret';
/** GitHub sends no larger event. */
const LARGEST_EVENT_MIB = 25;

export async function createPushSecret(catalog: Catalog, space: SpaceRef, name: string): Promise<string> {
  const secret = randomBytes(32).toString('hex');
  await saveSecret(catalog, space, name, catalog.keyring.seal(PURPOSE, secret));
  return secret;
}

export function removePushSecret(catalog: Catalog, space: SpaceRef, name: string): Promise<void> {
  return saveSecret(catalog, space, name, null);
}

async function saveSecret(
  catalog: Catalog,
  space: SpaceRef,
  name: string,
  pushSecret: string | null,
): Promise<void> {
  const { id } = pickRepository(await listRepositories(catalog, space), space, name);
  await catalog.db.prisma.repository.updateMany({ where: { id }, data: { pushSecret } });
}

/** Syncs the repository if its git host sent the event. Anyone may call this, so every refusal is the same. */
export async function receivePush(
  catalog: Catalog,
  { space, name }: Record<'space' | 'name', string>,
  headers: IncomingHttpHeaders,
  body: AsyncIterable<Buffer>,
): Promise<void> {
  const repository = await catalog.db.prisma.repository.findFirst({
    where: { name, space: { name: space } },
    include: { space: true },
  });
  const secret = repository?.pushSecret
    ? (catalog.keyring.open(PURPOSE, repository.pushSecret) as string)
    : undefined;
  const isGenuine = await isSignedWith(secret ?? randomBytes(32).toString('hex'), headers, body);
  if (repository && isGenuine) return requestSync(catalog, repository.space, name);
  throw new Refusal('unauthorized', {
    code: 'invalid_signature',
    message: 'The event is not signed with the secret of a repository at this address.',
    hint: "POST the repository's /webhook for a new secret, and give that to the git host.",
  });
}

/** GitHub and Gitea send an HMAC of the body. GitLab sends the secret itself. */
async function isSignedWith(
  secret: string,
  headers: IncomingHttpHeaders,
  body: AsyncIterable<Buffer>,
): Promise<boolean> {
  const hmac = createHmac('sha256', secret);
  let bytes = 0;
  for await (const chunk of body) {
    if ((bytes += chunk.length) > LARGEST_EVENT_MIB * 2 ** 20) {
      const message = `The event is over the limit of ${String(LARGEST_EVENT_MIB)} MiB.`;
      throw new Refusal('too_large', { code: 'body_too_large', message });
    }
    hmac.update(chunk);
  }
  const signature = hmac.digest('hex');
  const expected = {
    'x-hub-signature-256': `sha256=${signature}`,
    'x-gitea-signature': signature,
    'x-gitlab-token': secret,
  };
  const digest = (text: unknown): Buffer => createHash('sha256').update(String(text)).digest();
  return Object.entries(expected).some(([header, value]) =>
    timingSafeEqual(digest(headers[header]), digest(value)),
  );
}
