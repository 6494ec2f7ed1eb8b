import { allows } from '../access/allowance.ts';
import type { KnownAgent } from '../agents/routing.ts';
import { DELIVERIES_DUE, notify } from '../db/notifications.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { SYSTEM } from '../environments/model/events.ts';
import { lockSubscribers, queueNotice } from './queue.ts';

const EVENT = 'AgentDisconnected';

/**
 * Tells the spaces that may use an agent, once, that it has had no process for `graceSeconds`. The grace lets an agent
 * restart unannounced. It also counts from when this server began to serve, because no agent can report before that.
 */
export async function announceGoneAgents(
  { db, keyring }: DatabaseContext,
  graceSeconds: number,
  servingSeconds: number,
): Promise<void> {
  if (servingSeconds < graceSeconds) return;
  await db.prisma.$transaction(async (tx) => {
    const gone = await tx.$queryRaw<(KnownAgent & { lastSeenAt: Date })[]>`
      UPDATE agents SET gone_since = last_seen_at WHERE name IN (
        SELECT name FROM agents a
        WHERE last_isolation IS NOT NULL AND gone_since IS DISTINCT FROM last_seen_at
          AND last_seen_at < now() - make_interval(secs => ${graceSeconds})
          AND NOT EXISTS (SELECT FROM agent_processes WHERE agent = a.name AND expires_at > now())
        FOR NO KEY UPDATE SKIP LOCKED)
      RETURNING name, last_seen_at AS "lastSeenAt", all_spaces AS "allSpaces",
        coalesce(allowed_space_ids, '{}') AS "allowedSpaceIds"`;
    if (gone.length === 0) return;
    const spaces = await tx.space.findMany({ where: { webhooks: { some: { events: { has: EVENT } } } } });
    const at = new Date();
    for (const space of spaces) {
      const subscribers = await lockSubscribers(tx, space.id, EVENT, at);
      for (const { name, lastSeenAt } of gone.filter((agent) => allows(agent, space.id))) {
        const agent = { name, lastSeenAt: lastSeenAt.toISOString() };
        const notice = { event: EVENT, actor: SYSTEM, space: space.name, agent } as const;
        await queueNotice(tx, keyring, subscribers, { notice, involved: 'admins', at });
      }
    }
    await notify(tx, DELIVERIES_DUE);
  });
}
