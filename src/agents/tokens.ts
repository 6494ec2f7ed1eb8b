import { randomBytes } from 'node:crypto';
import { allowing } from '../access/allowance.ts';
import { hashToken } from '../access/people/tokens.ts';
import { type Database, type Queries, queryAlone } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { notify } from '../db/notifications.ts';
import { Refusal } from '../problem.ts';
import { agentNotFound } from './processes.ts';

/** Adds an agent that connects over HTTPS. Gives its token, of which only the hash is stored. */
export async function createAgent(queries: Queries, name: string, spaces: 'all' | string[]): Promise<string> {
  const token = newToken();
  const data = { name, tokenHash: hashToken(token), ...(await allowing(queries, spaces)) };
  if ((await queries.agent.createMany({ data, skipDuplicates: true })).count > 0) return token;
  throw new Refusal('conflict', {
    code: 'agent_exists',
    path: 'name',
    message: `There is an agent "${name}" already.`,
    hint: 'Choose another name, or POST its /token for a new token.',
  });
}

/** The token before it claims no more runs. Those under way go on, since each has a token of its own. */
export async function rotateAgentToken(queries: Queries, name: string): Promise<string> {
  const token = newToken();
  await saveHash(queries, name, hashToken(token));
  return token;
}

/** The tokens of its runs stop working too, so those runs are interrupted. */
export function revokeAgentToken({ prisma }: Database, name: string): Promise<void> {
  return prisma.$transaction(async (tx) => {
    await saveHash(tx, name, null);
    await tx.run.updateMany({
      where: { agent: name, offlineSeconds: { not: null }, claim: { not: null } },
      data: { claim: null },
    });
  });
}

/** For a token that the server's settings give. */
export async function setAgentToken(queries: Queries, name: string, token: string): Promise<void> {
  const tokenHash = hashToken(token);
  await queries.agent.upsert({ where: { name }, create: { name, tokenHash }, update: { tokenHash } });
}

/** The name of the agent whose token this is. */
export async function identifyAgent(db: Database, token: string): Promise<string> {
  const [agent] = await queryAlone<{ name: string }>(
    db,
    Prisma.sql`SELECT name FROM agents WHERE token_hash = ${hashToken(token)}`,
  );
  if (agent) return agent.name;
  throw new Refusal('unauthorized', {
    code: 'invalid_agent_token',
    message: "The agent's token is wrong, or was replaced or revoked.",
    hint: 'An account admin can give the agent a new token. Put that in GRAINYARD_AGENT_TOKEN.',
  });
}

async function saveHash(queries: Queries, name: string, tokenHash: string | null): Promise<void> {
  if ((await queries.agent.updateMany({ where: { name }, data: { tokenHash } })).count === 0)
    throw agentNotFound(name);
  // Its waiting claims look at the token again.
  await notify(queries, `queue:${name}`);
}

function newToken(): string {
  return `gy_${randomBytes(32).toString('base64url')}`;
}
