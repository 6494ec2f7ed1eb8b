import { z } from 'zod';
import { recordDeed } from '../../access/audit.ts';
import { roleIn, SPACE_ROLE } from '../../access/people/caller.ts';
import { type Issued, logIn, logOut } from '../../access/people/tokens.ts';
import { changeOwnPassword, isUser } from '../../access/people/users.ts';
import { listSpaces } from '../../access/spaces.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { Refusal } from '../../problem.ts';
import { checkPassword } from '../edge/guesses.ts';
import type { Api } from '../route.ts';
import { done } from '../wire/fields.ts';
import {
  email,
  issuedSchema,
  password,
  presentAccountRole,
  presentIssued,
  shownAccountRole,
  shownSpaceRole,
} from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tokens'];
/** Room for two of the longest passwords, fully escaped. */
const bodyLimit = 16 * 1024;

const login = z
  .object({ email, password })
  .meta({ id: 'Login', examples: [{ email: 'dev@example.com', password: 'several unrelated words' }] });
const passwordChange = z.object({ current_password: password, password }).meta({
  id: 'PasswordChange',
  examples: [{ current_password: 'several unrelated words', password: 'some other unrelated words' }],
});
const callerSchema = z
  .object({
    email: z.string(),
    account_role: shownAccountRole,
    groups: z.array(z.string()),
    token_kind: z
      .enum(['space', 'limited'])
      .optional()
      .describe('Absent for a login and for the admin token.'),
    space_roles: z.array(z.object({ space_name: z.string(), space_role: shownSpaceRole })),
  })
  .meta({ id: 'Caller' });

export function sessionRoutes(api: Api, context: DatabaseContext): void {
  const { db } = context;
  const { prisma } = db;
  api.post(
    '/accounts/:account/login',
    {
      bodyLimit,
      config: { permission: 'public' },
      schema: {
        operationId: 'logIn',
        summary: 'Log in with a password',
        tags,
        params: z.object({
          account: z
            .string()
            .describe('Any name: an installation is one account.')
            .meta({ examples: ['grainyard'] }),
        }),
        body: login,
        response: { 200: issuedSchema, ...errorReplies() },
      },
    },
    async ({ body, ip }, reply) => {
      const auditEntry = {
        actor: body.email,
        address: ip,
        action: 'logIn',
        target: 'POST /api/accounts/login',
      };
      const check = (): Promise<Issued> => logIn(prisma, body.email, body.password);
      const issued = await checkPassword(context, reply, body.email, check).catch(async (error: unknown) => {
        if (error instanceof Refusal && error.reason === 'unauthorized') {
          // What is no user's address may be a password in the wrong field.
          const actor = (await isUser(prisma, body.email)) ? body.email : 'unknown';
          await recordDeed(prisma, { ...auditEntry, actor, status: 401 });
        }
        throw error;
      });
      await recordDeed(prisma, { ...auditEntry, tokenId: issued.id, status: 200 });
      return presentIssued(issued);
    },
  );

  api.post(
    '/accounts/logout',
    {
      config: { permission: 'signed_in' },
      schema: {
        operationId: 'logOut',
        summary: 'Revoke the token that this request carries',
        tags,
        response: { 200: done, ...errorReplies() },
      },
    },
    async ({ caller }) => {
      await logOut(prisma, caller);
      return {};
    },
  );

  api.get(
    '/accounts/me',
    {
      config: { permission: 'signed_in' },
      schema: {
        operationId: 'getCaller',
        summary: 'See who the token stands for, and its roles',
        tags,
        response: { 200: callerSchema, ...errorReplies() },
      },
    },
    async ({ caller }) => ({
      email: caller.email,
      account_role: presentAccountRole(caller),
      groups: caller.groups,
      token_kind: caller.limit
        ? ('limited' as const)
        : caller.token?.isForOneSpace
          ? ('space' as const)
          : undefined,
      space_roles: (await listSpaces(prisma)).flatMap(({ id, name }) => {
        const role = roleIn(caller, id);
        return role ? [{ space_name: name, space_role: SPACE_ROLE[role] }] : [];
      }),
    }),
  );

  api.put(
    '/accounts/me/password',
    {
      bodyLimit,
      config: { permission: 'person' },
      schema: {
        operationId: 'changePassword',
        summary: 'Change your password, which ends your other logins',
        tags,
        body: passwordChange,
        response: { 200: done, ...errorReplies(422) },
      },
    },
    async ({ caller, body }, reply) => {
      await checkPassword(context, reply, caller.email, () =>
        changeOwnPassword(db, caller, body.current_password, body.password),
      );
      return {};
    },
  );
}
