import { z } from 'zod';
import { redirectUriOf, type SsoFields, versionOfSso } from '../../access/sso/settings.ts';
import type { SsoSettings } from '../../db/generated/client.ts';
import { name, text, version } from './fields.ts';

const LOOPBACK = ['127.0.0.1', 'localhost', '[::1]'];

const secureUrl = text(500)
  .trim()
  .refine((value) => {
    if (!/^https?:\/\/[^@?#\s]+$/.test(value) || !URL.canParse(value)) return false;
    return value.startsWith('https:') || LOOPBACK.includes(new URL(value).hostname);
  }, 'must be an https:// address with no login or query; http:// is only for this machine');

export const ssoChanges = z
  .object({
    issuer: secureUrl
      .refine((value) => !value.includes('/.well-known/'), 'must be the part before /.well-known/')
      .describe("The provider's issuer URL."),
    client_id: name,
    client_secret: text(2000)
      .min(1, 'must not be empty')
      .optional()
      .meta({ format: 'password', description: 'Left out, it stays as it is. A new issuer needs it.' }),
    scopes: z
      .array(name.regex(/^[!#-[\]-~]+$/, 'must be one scope, with no spaces'))
      .max(50)
      .optional()
      .describe('`openid`, `email` and `profile` when left out.'),
    groups_claim: name.optional().describe('`groups` when left out.'),
    allow_passwords: z.boolean().optional().describe('Left out, it stays as it is. At first it is true.'),
  })
  .meta({
    id: 'SsoChanges',
    examples: [
      {
        issuer: 'https://id.example.com',
        client_id: 'grainyard',
        client_secret: 'from the provider',
      },
    ],
  });

export function readSso(body: z.infer<typeof ssoChanges>): SsoFields {
  return {
    issuer: body.issuer,
    clientId: body.client_id,
    clientSecret: body.client_secret,
    scopes: body.scopes ?? ['openid', 'email', 'profile'],
    groupsClaim: body.groups_claim ?? 'groups',
    allowPasswords: body.allow_passwords,
  };
}

export const ssoSchema = z
  .object({
    provider: z
      .object({
        issuer: z.string(),
        client_id: z.string(),
        scopes: z.array(z.string()),
        groups_claim: z.string(),
        is_proven: z.boolean().describe('An account admin has signed in with these settings.'),
      })
      .nullable(),
    redirect_uri: z
      .string()
      .nullable()
      .describe('To register at the provider. Null without GRAINYARD_PUBLIC_URL.'),
    allow_passwords: z.boolean(),
    version,
  })
  .meta({ id: 'SsoSettings' });

export function presentSso(
  settings: SsoSettings | null,
  publicUrl: string | undefined,
): z.infer<typeof ssoSchema> {
  return {
    provider: settings && {
      issuer: settings.issuer,
      client_id: settings.clientId,
      scopes: settings.scopes,
      groups_claim: settings.groupsClaim,
      is_proven: settings.isProven,
    },
    redirect_uri: redirectUriOf(publicUrl) ?? null,
    allow_passwords: settings?.allowPasswords ?? true,
    version: versionOfSso(settings),
  };
}
