import { isIP } from 'node:net';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import envPaths from 'env-paths';
import { z } from 'zod';
import { parseDuration } from '../blueprint/duration.ts';
import { type Problem, Refusal } from '../problem.ts';
import { isMailbox, parseSmtpUrl } from '../webhooks/channels/mail-server.ts';

const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug'] as const;

export const adminTokenSchema = z
  .string()
  .regex(/^[!-~]{16,}$/, 'at least 16 ASCII characters with no space');
export const secretKeySchema = z.string().regex(/^[0-9a-f]{64}$/i, '64 hex digits (openssl rand -hex 32)');

/** Each check's message completes "The setting must be …". */
const settingsSchema = z.object({
  host: z.string().default('127.0.0.1'),
  port: wholeNumber(0, 65535).default(8080),
  dataDir: z
    .string()
    .transform((directory) => path.resolve(directory))
    .default(() => envPaths('grainyard', { suffix: '' }).data),
  databaseUrl: z
    .string()
    .refine(isPostgresUrl, 'like postgresql://USER:PASSWORD@HOST/DATABASE, with special characters %-encoded')
    .optional(),
  adminToken: adminTokenSchema.optional(),
  agentToken: z.string().trim().pipe(adminTokenSchema).optional(),
  defaultAgentToken: adminTokenSchema.optional(),
  secretKey: secretKeySchema.optional(),
  // With more, their ids would not fit the name by which a connection announces them.
  otherSecretKeys: listOf((key) => secretKeySchema.safeParse(key).success, 'keys of 64 hex digits').refine(
    (keys) => keys.length <= 3,
    'at most 3 keys',
  ),
  concurrency: wholeNumber(0, 1000).default(() => 4 * availableParallelism()),
  leaseSeconds: wholeNumber(1, 3600).default(30),
  offlineSeconds: wholeNumber(0, 3600).default(300),
  runTimeout: z
    .string()
    .transform((text) => parseDuration(text) ?? 0)
    .refine((seconds) => seconds > 0, 'an ISO 8601 duration, such as PT2H')
    .prefault('PT12H'),
  syncSeconds: wholeNumber(0, 86_400).default(300),
  keepLogDays: wholeNumber(0, 36_500).default(90),
  keepEnvironmentDays: wholeNumber(0, 36_500).default(365),
  keepAuditDays: wholeNumber(0, 36_500).default(0),
  keepCacheDays: wholeNumber(0, 36_500).default(30),
  isolation: z.enum(['auto', 'required', 'off'], 'auto, required or off').default('auto'),
  passEnv: listOf((name) => /^[a-z_]\w*$/i.test(name), 'variable names'),
  publicUrl: z
    .string()
    .transform((url) => url.replace(/\/$/, ''))
    .refine(
      (url) => /^https?:/.test(url) && isOrigin(url),
      'like https://grainyard.example.com, with no path',
    )
    .optional(),
  smtp: z
    .string()
    .trim()
    .refine(
      parseSmtpUrl,
      'like smtp://USER:PASSWORD@HOST:587 or smtps://HOST, with special characters %-encoded',
    )
    .transform(parseSmtpUrl)
    .optional(),
  smtpFrom: z.string().refine(isMailbox, 'one email address, such as grainyard@example.com').optional(),
  tlsCert: z.string().optional(),
  tlsKey: z.string().optional(),
  trustedProxies: listOf(isAddressRange, 'IP addresses or CIDR ranges'),
  corsOrigins: listOf(isOrigin, 'origins such as https://portal.example.com, with no path'),
  rateLimit: wholeNumber(0, 1_000_000).default(1000),
  requestSeconds: wholeNumber(1, 3600).default(120),
  warmAnsible: z.stringbool('true or false').default(true),
  logLevel: z.enum(LOG_LEVELS, `one of ${LOG_LEVELS.join(', ')}`).default('info'),
});

export type Settings = z.output<typeof settingsSchema>;
export type Flags = Partial<Record<keyof Settings, string>>;

/** A secret has no flag, since every user of a machine can read command lines. */
const SOURCES: Record<keyof Settings, { variable: string; flag?: string; help?: string }> = {
  host: { variable: 'GRAINYARD_HOST', flag: '--host', help: 'address to listen on; 127.0.0.1 by default' },
  port: {
    variable: 'GRAINYARD_PORT',
    flag: '--port',
    help: 'port to listen on, or 0 for any; 8080 by default',
  },
  dataDir: { variable: 'GRAINYARD_DATA_DIR', flag: '--data-dir', help: 'where it keeps its files' },
  databaseUrl: { variable: 'DATABASE_URL' },
  adminToken: { variable: 'GRAINYARD_ADMIN_TOKEN' },
  agentToken: { variable: 'GRAINYARD_AGENT_TOKEN' },
  defaultAgentToken: { variable: 'GRAINYARD_DEFAULT_AGENT_TOKEN' },
  secretKey: { variable: 'GRAINYARD_SECRET_KEY' },
  otherSecretKeys: { variable: 'GRAINYARD_OTHER_SECRET_KEYS' },
  concurrency: {
    variable: 'GRAINYARD_CONCURRENCY',
    flag: '--concurrency',
    help: 'runs at once, 4 per core by default; 0 gives a server no built-in agent',
  },
  leaseSeconds: {
    variable: 'GRAINYARD_LEASE_SECONDS',
    flag: '--lease-seconds',
    help: 'how long a silent agent keeps its runs; 30 by default',
  },
  offlineSeconds: {
    variable: 'GRAINYARD_OFFLINE_SECONDS',
    flag: '--offline-seconds',
    help: 'with --server: how long runs go on after their lease while no server answers; 300 by default',
  },
  runTimeout: {
    variable: 'GRAINYARD_RUN_TIMEOUT',
    flag: '--run-timeout',
    help: 'the time limit of a grain that sets none; PT12H by default',
  },
  syncSeconds: {
    variable: 'GRAINYARD_SYNC_SECONDS',
    flag: '--sync-seconds',
    help: 'how often repositories are synced, or 0 for only when asked; 300 by default',
  },
  keepLogDays: {
    variable: 'GRAINYARD_KEEP_LOG_DAYS',
    flag: '--keep-log-days',
    help: "how long runs' logs are kept, or 0 for ever; 90 by default",
  },
  keepEnvironmentDays: {
    variable: 'GRAINYARD_KEEP_ENVIRONMENT_DAYS',
    flag: '--keep-environment-days',
    help: 'how long environments are kept after teardown, or 0 for ever; 365 by default',
  },
  keepAuditDays: {
    variable: 'GRAINYARD_KEEP_AUDIT_DAYS',
    flag: '--keep-audit-days',
    help: "how long the audit log's entries are kept; 0, for ever, by default",
  },
  keepCacheDays: {
    variable: 'GRAINYARD_KEEP_CACHE_DAYS',
    flag: '--keep-cache-days',
    help: 'how long an agent keeps unused downloads, or 0 for ever; 30 by default',
  },
  isolation: {
    variable: 'GRAINYARD_ISOLATION',
    flag: '--isolation',
    help: 'auto, required or off: whether runs get their own Linux namespaces',
  },
  passEnv: {
    variable: 'GRAINYARD_PASS_ENV',
    flag: '--pass-env',
    help: 'further variables that runs inherit',
  },
  warmAnsible: {
    variable: 'GRAINYARD_WARM_ANSIBLE',
    flag: '--warm-ansible',
    help: 'false starts every playbook in a new Python; true by default',
  },
  publicUrl: {
    variable: 'GRAINYARD_PUBLIC_URL',
    flag: '--public-url',
    help: 'the address at which people reach the portal',
  },
  smtp: { variable: 'GRAINYARD_SMTP_URL' },
  smtpFrom: {
    variable: 'GRAINYARD_SMTP_FROM',
    flag: '--smtp-from',
    help: 'the address that email comes from',
  },
  tlsCert: {
    variable: 'GRAINYARD_TLS_CERT',
    flag: '--tls-cert',
    help: 'PEM file with the certificate chain, for HTTPS',
  },
  tlsKey: { variable: 'GRAINYARD_TLS_KEY', flag: '--tls-key', help: 'PEM file with its private key' },
  trustedProxies: {
    variable: 'GRAINYARD_TRUSTED_PROXIES',
    flag: '--trusted-proxies',
    help: 'addresses or ranges whose X-Forwarded-For is believed',
  },
  corsOrigins: {
    variable: 'GRAINYARD_CORS_ORIGINS',
    flag: '--cors-origins',
    help: 'origins whose pages may call the API',
  },
  rateLimit: {
    variable: 'GRAINYARD_RATE_LIMIT',
    flag: '--rate-limit',
    help: 'requests a second for each token, or 0 for no limit; 1000 by default',
  },
  requestSeconds: {
    variable: 'GRAINYARD_REQUEST_SECONDS',
    flag: '--request-seconds',
    help: 'how long a request may take to arrive; 120 by default',
  },
  logLevel: { variable: 'GRAINYARD_LOG_LEVEL', flag: '--log-level', help: LOG_LEVELS.join(', ') },
};

const SERVER_FLAGS: (keyof Settings)[] = settingsSchema
  .keyof()
  .options.filter((name) => name !== 'offlineSeconds');

/** A flag wins over its variable, and an empty value counts as none. */
export function readSettings(flags: Flags, env: NodeJS.ProcessEnv): Settings {
  const given: Flags = {};
  for (const name of settingsSchema.keyof().options) {
    given[name] = [flags[name], env[SOURCES[name].variable]].find(Boolean);
  }
  const parsed = settingsSchema
    .refine(({ smtp, smtpFrom }) => !smtp || smtpFrom, {
      path: ['smtpFrom'],
      error: 'set together with GRAINYARD_SMTP_URL',
    })
    .safeParse(given);
  if (parsed.success) return parsed.data;

  const problems = parsed.error.issues.map((issue): Problem => {
    const name = issue.path[0] as keyof Settings;
    const { variable, flag } = SOURCES[name];
    const origin = flag && flags[name] ? flag : variable;
    const value = flag && given[name] ? `, not ${JSON.stringify(given[name])}` : '';
    return { code: 'invalid_setting', message: `${origin} must be ${issue.message}${value}.` };
  });
  throw new Refusal('invalid', problems);
}

export function listFlags(names = SERVER_FLAGS): { flag: string; help: string }[] {
  return names
    .map((name) => SOURCES[name])
    .flatMap(({ variable, flag, help = '' }) =>
      flag ? [{ flag: `${flag} <value>`, help: `${help} (${variable})` }] : [],
    );
}

function wholeNumber(least: number, most: number): z.ZodType<number, string> {
  return z
    .string()
    .refine(
      (text) => /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most,
      `a whole number from ${String(least)} to ${String(most)}`,
    )
    .transform(Number);
}

function isPostgresUrl(text: string): boolean {
  // A URL for a Unix socket has no host, which Postgres allows and the URL standard does not.
  return /^postgres(ql)?:\/\//.test(text) && URL.canParse(text.replace('@/', '@localhost/'));
}

function listOf(isItem: (item: string) => boolean, items: string): z.ZodType<string[], string | undefined> {
  return z
    .string()
    .transform((text) => text.split(/[\s,]+/).filter(Boolean))
    .refine((list) => list.every(isItem), `${items}, separated by commas`)
    .default([]);
}

/** A range of everything would let any client choose its own address. */
function isAddressRange(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text) ?? [];
  return isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

function isOrigin(text: string): boolean {
  return URL.canParse(text) && new URL(text).origin === text && !text.includes('*');
}
