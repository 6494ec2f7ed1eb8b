import { z } from 'zod';
import { approveTerminal, codeOf, collectTerminalLogin } from '../../access/people/terminal-logins.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import type { Api } from '../route.ts';
import { done, text } from '../wire/fields.ts';
import { issuedSchema, presentIssued } from '../wire/people.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Tokens'];

const approval = z
  .object({ code: text(100) })
  .meta({ id: 'TerminalCode', examples: [{ code: 'ABCD-EFGH-JKLM-NPQR' }] });
const request = z
  .object({ secret: text(200).min(32).describe('Random, and known only to the terminal.') })
  .meta({ id: 'TerminalSecret', examples: [{ secret: 'at least 32 random characters go here' }] });
const progress = z
  .object({
    code: z.string().describe('For the user to enter at /login/terminal.'),
    token: issuedSchema.optional().describe('Given once, after a user has approved the code.'),
  })
  .meta({ id: 'TerminalLogin' });

export function terminalLoginRoutes(api: Api, { db }: DatabaseContext): void {
  api.post(
    '/accounts/terminal/collect',
    {
      bodyLimit: 1024,
      config: { permission: 'public', isStrict: true },
      schema: {
        operationId: 'collectTerminalLogin',
        summary: "Get a terminal's code, and its token once that is approved",
        tags,
        body: request,
        response: { 200: progress, ...errorReplies() },
      },
    },
    async ({ body: { secret }, ip }) => {
      const issued = await collectTerminalLogin(db, secret, ip);
      return { code: codeOf(secret), token: issued && presentIssued(issued) };
    },
  );

  api.post(
    '/accounts/terminal/approve',
    {
      config: { permission: 'person', isStrict: true },
      schema: {
        operationId: 'approveTerminal',
        summary: 'Let the terminal that shows a code act as you',
        tags,
        body: approval,
        response: { 200: done, ...errorReplies(422) },
      },
    },
    async ({ caller, body }) => {
      await approveTerminal(db.prisma, caller, body.code);
      return {};
    },
  );
}
