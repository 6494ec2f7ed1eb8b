import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import type { Database, Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { requireVersion, versionOf } from './versions.ts';

const HOST_NAME = /^([\w-]+\.)*[a-z_][\w-]*$/i;
/** The rest of IPv6 is unassigned or embeds IPv4 addresses, and the library calls some of it unicast. */
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
/** Azure serves each machine its platform's services on this public address. */
const AZURE_PLATFORM = '168.63.129.16';

/** Whether a webhook or an input source may connect to `address`, which is what `host` resolved to. */
export function mayReach(host: string, address: string, allowed: string[]): boolean {
  const ip = ipaddr.process(address);
  const isAllowed = allowed.some((entry) => {
    const range = rangeOf(entry);
    if (!range) return entry.toLowerCase() === host.replace(/\.$/, '');
    return range[0].kind() === ip.kind() && ip.match(range);
  });
  const isGlobal = ip.kind() === 'ipv4' ? ip.toString() !== AZURE_PLATFORM : ip.match(GLOBAL_IPV6);
  return isAllowed || (isGlobal && ip.range() === 'unicast');
}

/** Refuses a URL that spells out a forbidden address. A name is judged when it is resolved. */
export function requireReachable({ hostname }: URL, allowed: string[]): void {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (isIP(host) && !mayReach(host, host, allowed)) throw forbiddenTarget(host);
}

/** The socket gets the very addresses that were judged, so a name cannot change its answer in between. */
export function lookUpReachable(allowed: string[]): LookupFunction {
  return (host, options, done) => {
    lookup(host, { ...options, all: true }, (error, found) => {
      const reachable = error ? [] : found.filter(({ address }) => mayReach(host, address, allowed));
      const [first] = reachable;
      if (!first) done(error ?? forbiddenTarget(host), []);
      else if (options.all) done(null, reachable);
      else done(null, first.address, first.family);
    });
  };
}

function forbiddenTarget(host: string): Refusal {
  return new Refusal('invalid', {
    code: 'webhook_target_forbidden',
    message: `The webhook's host ${host} has no public address.`,
    hint: 'An account admin can allow it, with PUT /api/settings/webhooks.',
    path: 'target.web_hook',
  });
}

export function isTargetEntry(entry: string): boolean {
  return rangeOf(entry) !== undefined || HOST_NAME.test(entry);
}

export async function readAllowedTargets(queries: Queries): Promise<string[]> {
  return (await queries.installation.findFirstOrThrow({ select: { webhookTargets: true } })).webhookTargets;
}

export function allowTargets(db: Database, webhookTargets: string[], version?: string): Promise<void> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM installation FOR NO KEY UPDATE`;
    requireVersion('The list of allowed targets', versionOf(await readAllowedTargets(tx)), version);
    await tx.installation.updateMany({ data: { webhookTargets } });
  });
}

function rangeOf(entry: string): ReturnType<typeof ipaddr.parseCIDR> | undefined {
  // The library alone would read 10/8 as 0.0.0.10/8.
  const family = isIP(entry.replace(/\/.*/, ''));
  const range = entry.includes('/') ? entry : `${entry}/${family === 4 ? '32' : '128'}`;
  return family !== 0 && ipaddr.isValidCIDR(range) ? ipaddr.parseCIDR(range) : undefined;
}
