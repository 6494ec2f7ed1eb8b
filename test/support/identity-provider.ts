import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import type { ServerOptions } from '../../src/server/server.ts';
import { afterFile } from './cleanup.ts';
import { startTestServer } from './server.ts';

const CLIENT = { client_id: 'grainyard', client_secret: 'the secret of the client' };
/** The provider's own page would load a font from the internet. */
const LOGIN_PAGE =
  '<link rel="icon" href="data:,"><form><label>Account <input name="account"></label></form>';

export function createSigningKey() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { ...privateKey.export({ format: 'jwk' }), kid: 'only' };
}

/** A Grainyard that knows its public address, and a real provider on loopback that has it as a client. */
export async function startServerWithProvider(overrides: Partial<ServerOptions> = {}) {
  const server = await startTestServer({ concurrency: 0, ...overrides });
  await server.restart({ port: Number(new URL(server.url()).port), publicUrl: server.url() });
  return { server, provider: await startIdentityProvider(`${server.url()}/login/sso`) };
}

async function startIdentityProvider(redirectUri: string) {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  afterFile(async () => {
    listener.closeAllConnections();
    await once(listener.close(), 'close');
  });
  const issuer = `http://127.0.0.1:${String((listener.address() as AddressInfo).port)}`;
  const key = createSigningKey();
  /** The claims, by subject. */
  const accounts: Record<string, object> = {};
  const createProvider = (signer: { issuer?: string; key?: object }) =>
    new Provider(signer.issuer ?? issuer, {
      clients: [{ ...CLIENT, redirect_uris: [redirectUri] }],
      jwks: { keys: [signer.key ?? key] },
      cookies: { keys: ['for tests'] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      claims: {
        email: ['email', 'email_verified'],
        profile: ['given_name', 'groups', 'space_name', 'space_role'],
      },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ ...accounts[sub], sub }) }),
    });

  const provider = createProvider({});
  let nextSigner: Provider | undefined;
  provider.use(async (context, next) => {
    if (context.path.startsWith('/interaction/')) {
      const accountId = context.query.account as string | undefined;
      if (accountId === undefined) return void (context.body = LOGIN_PAGE);
      const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
      grant.addOIDCScope('openid email profile');
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return context.redirect(await provider.interactionResult(context.req, context.res, result));
    }
    await next();
    if (context.path !== '/token' || !nextSigner) return;
    const { sub, nonce } = JSON.parse(
      Buffer.from(context.body.id_token.split('.')[1], 'base64url').toString(),
    );
    const token = new nextSigner.IdToken({}, { client: await nextSigner.Client.find(CLIENT.client_id) });
    token.set('sub', sub);
    token.set('nonce', nonce);
    context.body.id_token = await token.issue({ use: 'idtoken' });
    nextSigner = undefined;
  });
  listener.on('request', provider.callback());

  return {
    accounts,
    settings: { issuer, ...CLIENT },
    /** The next ID token is right in every way, except that another provider issued it. */
    swapNextToken(signer: { issuer?: string; key?: object }) {
      nextSigner = createProvider(signer);
    },
    /** Does what a new browser would, and gives the query that it would bring back. */
    async authorize(url: string, subject: string) {
      const cookies = new Map<string, string>();
      let next = new URL(url);
      while (next.origin === issuer) {
        if (next.pathname.startsWith('/interaction/')) next.searchParams.set('account', subject);
        const reply = await fetch(next, {
          redirect: 'manual',
          headers: { cookie: [...cookies.values()].join('; ') },
        });
        for (const cookie of reply.headers.getSetCookie())
          cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
        const [location, text] = [reply.headers.get('location'), await reply.text()];
        if (location === null) throw new Error(`The provider answered: ${text}`);
        next = new URL(location, next);
      }
      return next.search;
    },
  };
}
