import type { FastifyRequest } from 'fastify';
import { type NewAuditEntry, recordDeed, recordOutcome } from '../../access/audit.ts';
import type { Queries } from '../../db/database.ts';
import { isJsonObject } from '../../json.ts';
import type { Api } from '../route.ts';
import { flag } from '../wire/fields.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The action that the audit log gets, if any. Without this, a route that changes something gets its operation's id. */
    audit?: (request: FastifyRequest) => string | undefined;
  }
}

/** The fields of a body or a query that say what a request is about. No other is recorded. */
const NAMING = [
  'name',
  'blueprint_name',
  'repository_name',
  'environment_file_name',
  'eac_url',
  'eac_path',
  'enable',
  'group_name',
  'email',
  'title',
  'space_role',
  'account_role',
  'idp_identifier',
  'issuer',
  'allow_passwords',
  'decision',
  'kind',
  'action',
  'playbook',
  'enabled',
  'is_enabled',
  'approver_users',
  'approver_groups',
  'path',
  'commit',
  'subscriptionId',
  'newValue',
  'users',
  'add_users',
  'remove_users',
  'space_roles',
  'allowed_space_names',
  'allowed_targets',
  'original_name',
  'file_name',
  'key',
  'added_labels',
  'removed_labels',
  'collaborators_emails',
  'read_only_emails',
  'service_account',
  'pipeline',
  'blueprints',
  'forbid_self_approval',
  'all_space_members',
  'spaces',
  'all_spaces',
  'env_references_values',
];
const LONGEST_FIELD = 2000;

/** An entry is stored before its request is carried out, so that nothing happens without one. Refusals with 403 get one too. */
export function auditRequests(app: Api, queries: Queries): void {
  const entries = new WeakMap<FastifyRequest, bigint>();

  app.addHook('preHandler', async (request) => {
    const { permission, audit } = request.routeOptions.config;
    if (permission === undefined || permission === 'public' || permission === 'agent') return;
    const isRead = request.method === 'GET' || request.method === 'HEAD';
    const action = audit ? audit(request) : isRead ? undefined : operationOf(request);
    if (action !== undefined) entries.set(request, await recordDeed(queries, deedOf(request, action)));
  });

  app.addHook('onSend', async (request, { statusCode: status }) => {
    const id = entries.get(request);
    try {
      if (id !== undefined)
        await recordOutcome(queries, id, { status, environmentId: request.environmentId });
      else if (status === 403 && request.routeOptions.config.permission !== 'agent')
        await recordDeed(queries, { ...deedOf(request, operationOf(request)), status });
    } catch (error) {
      request.log.warn({ err: error }, "a request's outcome could not be added to the audit log");
    }
  });
}

/** For a read whose `?reveal` shows sensitive outputs. */
export function auditReveal({ query }: FastifyRequest): string | undefined {
  return flag.safeParse((query as { reveal?: unknown }).reveal).data ? 'revealOutputs' : undefined;
}

function operationOf({ routeOptions, method }: FastifyRequest): string {
  return routeOptions.schema?.operationId ?? method;
}

function deedOf(request: FastifyRequest, action: string): NewAuditEntry {
  const { caller, environmentId, method, url, ip } = request;
  const { space } = request as Partial<FastifyRequest>;
  const target = [method, url.replace(/\?.*/s, ''), ...namesIn(request)].join(' ');
  return {
    ...{ action, environmentId },
    actor: caller.email,
    tokenId: caller.token?.id,
    address: ip,
    spaceId: space?.id,
    spaceName: space?.name,
    // Someone may put a token where its id belongs.
    target: target.replace(/gy_[\w-]{43}/g, 'gy_…'),
  };
}

/** Only from the parts that the route reads: another may hold anything, and would let the caller word the entry. */
function namesIn({ routeOptions: { schema }, query, body }: FastifyRequest): string[] {
  const parts = [schema?.querystring && query, schema?.body && body].filter(isJsonObject);
  return parts.flatMap((part) =>
    NAMING.filter((field) => part[field] !== undefined).map((field) => {
      const text = JSON.stringify(part[field]);
      return `${field}=${text.length > LONGEST_FIELD ? `${text.slice(0, LONGEST_FIELD).toWellFormed()}…` : text}`;
    }),
  );
}
