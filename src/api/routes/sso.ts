import { z } from 'zod';
import { unlinkUser } from '../../access/sso/identities.ts';
import {
  findSsoSettings,
  removeSsoSettings,
  saveSsoSettings,
  type SsoContext,
} from '../../access/sso/settings.ts';
import { finishSignIn, startSignIn } from '../../access/sso/sign-in.ts';
import type { Api } from '../route.ts';
import { done, text, versionHeaders } from '../wire/fields.ts';
import { email, issuedSchema, presentIssued } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';
import { presentSso, readSso, ssoChanges, ssoSchema } from '../wire/sso.ts';

const tags = ['People'];
const bodyLimit = 16 * 1024;
const forAnyone = { permission: 'public', isStrict: true } as const;
const forAdmins = { permission: 'account_admin', isStrict: true } as const;

const methods = z.object({ sso: z.boolean(), password: z.boolean() }).meta({ id: 'LoginMethods' });
const started = z
  .object({
    url: z.string().describe("The provider's page, to send the browser to."),
    ticket: z.string().describe('For that browser to keep to itself. It is good once, for ten minutes.'),
  })
  .meta({ id: 'StartedSignIn' });
const answer = z
  .object({ ticket: text(2000), query: text(10_000).describe('The query that the browser came back with.') })
  .meta({ id: 'SignInAnswer', examples: [{ ticket: 'from the start', query: 'code=abc&state=xyz' }] });

export function signInRoutes(api: Api, context: SsoContext): void {
  const { db } = context;
  api.get(
    '/accounts/login_methods',
    {
      config: forAnyone,
      schema: {
        operationId: 'getLoginMethods',
        summary: 'See how people can log in',
        tags,
        response: { 200: methods, ...errorReplies() },
      },
    },
    async () => {
      const settings = await findSsoSettings(db.prisma);
      return { sso: settings !== null, password: settings?.allowPasswords ?? true };
    },
  );

  api.post(
    '/accounts/sso/start',
    {
      bodyLimit,
      config: forAnyone,
      schema: {
        operationId: 'startSignIn',
        summary: 'Start to log in through the identity provider',
        tags,
        response: { 200: started, ...errorReplies(409, 422) },
      },
    },
    () => startSignIn(context),
  );

  api.post(
    '/accounts/sso/finish',
    {
      bodyLimit,
      config: forAnyone,
      schema: {
        operationId: 'logInWithProvider',
        summary: "Exchange the identity provider's answer for a token",
        tags,
        body: answer,
        response: { 200: issuedSchema, ...errorReplies(409, 422) },
      },
    },
    async ({ body, ip }) => presentIssued(await finishSignIn(context, { ...body, address: ip })),
  );
}

export function ssoSettingRoutes(api: Api, context: SsoContext): void {
  const { db } = context;
  api.get(
    '/settings/sso',
    {
      config: forAdmins,
      schema: {
        operationId: 'getSso',
        summary: 'Read the settings of single sign-on',
        tags,
        response: { 200: ssoSchema, ...errorReplies() },
      },
    },
    async () => presentSso(await findSsoSettings(db.prisma), context.publicUrl),
  );

  api.put(
    '/settings/sso',
    {
      config: forAdmins,
      schema: {
        operationId: 'setSso',
        summary: 'Set up single sign-on, or turn passwords off or on',
        tags,
        headers: versionHeaders,
        body: ssoChanges,
        response: { 200: ssoSchema, ...errorReplies(409, 412, 422) },
      },
    },
    async ({ body, headers, caller }) =>
      presentSso(
        await saveSsoSettings(context, readSso(body), caller, headers['if-match']),
        context.publicUrl,
      ),
  );

  api.delete(
    '/settings/sso',
    {
      config: forAdmins,
      schema: {
        operationId: 'removeSso',
        summary: 'Turn single sign-on off, and take back the roles that the provider gave',
        tags,
        response: { 200: done, ...errorReplies(409) },
      },
    },
    async ({ caller }) => {
      await removeSsoSettings(db, caller);
      return {};
    },
  );

  api.delete(
    '/accounts/users/:email/identity',
    {
      config: forAdmins,
      schema: {
        operationId: 'unlinkUser',
        summary: 'Unlink a user from their account at the identity provider',
        tags,
        params: z.object({ email }),
        response: { 200: done, ...errorReplies(404) },
      },
    },
    async ({ params }) => {
      await unlinkUser(db, params.email);
      return {};
    },
  );
}
