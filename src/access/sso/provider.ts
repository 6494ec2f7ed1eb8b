import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import { Refusal } from '../../problem.ts';
import { type Profile, readProfile } from './claims.ts';

const TIMEOUT_SECONDS = 10;

/** How Grainyard and the provider know each other. */
export interface Connection {
  issuer: string;
  clientId: string;
  clientSecret: string;
  scopes: string[];
  groupsClaim: string;
}

/** What ties the provider's answer to the request that one browser made. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

/** Anyone can start a sign-in, and that must not cost the provider a request each time. */
const discovered = new LRUCache<string, oidc.Configuration, Connection>({
  max: 10,
  ttl: 5 * 60_000,
  fetchMethod: (_key, _stale, { context }) => discover(context),
});

export async function discover({ issuer, clientId, clientSecret }: Connection): Promise<oidc.Configuration> {
  const url = new URL(issuer);
  const authenticate: oidc.ClientAuth = (server, ...request) => {
    const canPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    (canPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(clientSecret)(server, ...request);
  };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- The settings allow plain HTTP only on loopback.
  const plain = url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
  const options = { timeout: TIMEOUT_SECONDS, execute: [oidc.enableNonRepudiationChecks, ...plain] };
  return oidc.discovery(url, clientId, undefined, authenticate, options).catch((error: unknown) => {
    throw new Refusal('invalid', {
      code: 'provider_unavailable',
      message: `The configuration of the provider ${issuer} cannot be read: ${describe(error)}.`,
      hint: 'The server must be able to reach /.well-known/openid-configuration there, and that must name the same issuer.',
      path: 'issuer',
    });
  });
}

export async function requestAuthorization(
  connection: Connection,
  redirectUri: string,
): Promise<{ url: string; checks: Checks }> {
  const checks = {
    state: oidc.randomState(),
    nonce: oidc.randomNonce(),
    verifier: oidc.randomPKCECodeVerifier(),
  };
  const url = oidc.buildAuthorizationUrl(await configurationOf(connection), {
    redirect_uri: redirectUri,
    scope: [...new Set(['openid', ...connection.scopes])].join(' '),
    state: checks.state,
    nonce: checks.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(checks.verifier),
    code_challenge_method: 'S256',
  });
  return { url: url.href, checks };
}

/** `callback` is the address to which the provider sent the browser. */
export async function redeemCode(connection: Connection, checks: Checks, callback: URL): Promise<Profile> {
  const configuration = await configurationOf(connection);
  try {
    const tokens = await oidc.authorizationCodeGrant(configuration, callback, {
      expectedState: checks.state,
      expectedNonce: checks.nonce,
      pkceCodeVerifier: checks.verifier,
    });
    const idToken = tokens.claims();
    if (!idToken) throw new Error('there is no ID token');
    const userInfo = configuration.serverMetadata().userinfo_endpoint
      ? await oidc.fetchUserInfo(configuration, tokens.access_token, idToken.sub)
      : {};
    return readProfile(idToken, userInfo, connection.groupsClaim);
  } catch (error) {
    throw new Refusal('unauthorized', {
      code: 'sso_failed',
      message: `The provider did not confirm the sign-in: ${describe(error)}.`,
      hint: "Sign in again. If that fails too, an account admin should check Grainyard's client at the provider.",
    });
  }
}

function configurationOf(connection: Connection): Promise<oidc.Configuration> {
  const key = JSON.stringify([connection.issuer, connection.clientId, connection.clientSecret]);
  return discovered.forceFetch(key, { context: connection });
}

/** The library's own message is general, and its cause names the check that failed. Neither holds a token. */
function describe(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError)
    return [error.error, error.error_description].filter(Boolean).join(', ').slice(0, 300);
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? error.cause.message : error.message;
}
