import type { Keyring } from '../../access/keyring.ts';
import { KNOWN_AGENTS, type KnownAgent } from '../../agents/routing.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import { type Queries, type Query, queryWithin } from '../../db/database.ts';
import { type Binding, type Environment, Prisma, type Space } from '../../db/generated/client.ts';
import { DELIVERIES_DUE, notification, type Topic } from '../../db/notifications.ts';
import type { DatabaseContext } from '../context.ts';
import { type EventContext, type NewEvent, SYSTEM } from '../model/events.ts';
import type { OperationSettings } from '../model/operations.ts';
import { seal, unseal } from '../model/sealed.ts';
import type { EnvironmentTag } from '../model/tags.ts';
import { hasEnded, isStopping } from '../status.ts';
import { openValueStore, type ValueStore } from './large-values.ts';

/** An environment whose row this transaction has locked. Every change to its operations, grains and runs needs one. */
export interface LockedEnvironment {
  tx: Queries;
  /** For the statements that every step makes. It is in the same transaction. */
  query: Query;
  keyring: Keyring;
  /** Kept in step with the row by the functions that change it. */
  environment: Pick<
    Environment,
    | 'id'
    | 'name'
    | 'launchName'
    | 'status'
    | 'operationId'
    | 'mode'
    | 'previewRevision'
    | 'isProtected'
    | 'isPublished'
    | 'setsLabels'
    | 'awaiting'
    | 'revision'
    | 'version'
    | 'blueprintName'
    | 'ownerEmail'
    | 'secrets'
    | 'runsHeld'
    | 'isWorkflow'
    | 'launchedByMember'
  > & {
    settings: OperationSettings;
    tags: EnvironmentTag[];
    /** The parameters that it is bound to and that have been removed. */
    removedParameters: Pick<Binding, 'name' | 'level'>[];
  };
  space: Pick<Space, 'id' | 'name' | 'fallbackAgent'> & {
    /** It has a webhook, or an enabled workflow. */
    hasListeners: boolean;
    agents: KnownAgent[];
  };
  /** Written to the outbox, and notified, as the transaction's last statement. */
  events: NewEvent[];
  topics: Topic[];
  /** An operation has settled the environment in this transaction. */
  hasFinishedOperation?: true;
  values: ValueStore;
  work: WorkBudget;
}

/** A subquery for an environment's id, and what to throw if it finds none. */
export interface Lookup {
  sql: Prisma.Sql;
  notFound: () => Error;
}

export function withEnvironment<T>(
  { db, keyring }: DatabaseContext,
  id: string | Lookup,
  change: (locked: LockedEnvironment) => Promise<T>,
): Promise<T> {
  return db.prisma.$transaction((tx) => changeEnvironment(tx, keyring, id, change));
}

type Row = LockedEnvironment['environment'] & Pick<LockedEnvironment, 'space'> & { pid: number };

export async function changeEnvironment<T>(
  tx: Queries,
  keyring: Keyring,
  id: string | Lookup,
  change: (locked: LockedEnvironment) => Promise<T>,
): Promise<T> {
  // After a wait for the lock, only the locked row is read afresh. So nothing else here may be what the lock guards.
  const [row] = await tx.$queryRaw<Row[]>`
    SELECT e.id, e.name, e.status::text, e.operation_id AS "operationId", e.awaiting, e.revision, e.version, e.secrets, e.tags,
           e.mode::text, e.preview_revision AS "previewRevision", e.settings::json, e.is_protected AS "isProtected",
           e.blueprint_name AS "blueprintName", e.owner_email AS "ownerEmail", e.runs_held AS "runsHeld",
           e.is_published AS "isPublished", e.sets_labels AS "setsLabels",
           e.is_workflow AS "isWorkflow", e.launch_name AS "launchName", e.launched_by_member AS "launchedByMember", pg_backend_pid() AS pid,
           to_json(ARRAY(SELECT json_build_object('name', name, 'level', level) FROM bindings b
             WHERE environment_id = e.id AND type = 'parameter'
               AND NOT EXISTS (SELECT FROM parameters WHERE level = b.level AND key = b.name))) AS "removedParameters",
           json_build_object('id', s.id, 'name', s.name, 'fallbackAgent', s.fallback_agent,
             'agents', ${KNOWN_AGENTS}, 'hasListeners', EXISTS (SELECT FROM webhooks WHERE space_id = s.id) OR EXISTS (
               SELECT FROM blueprints b JOIN repositories r ON r.id = b.repository_id
               WHERE r.space_id = s.id AND b.enabled_by IS NOT NULL)) AS space
    FROM environments e JOIN spaces s ON s.id = e.space_id
    WHERE e.id = ${typeof id === 'string' ? id : id.sql}
    FOR NO KEY UPDATE OF e`;
  if (!row) throw typeof id === 'string' ? new Error(`The environment ${id} is gone.`) : id.notFound();
  const { space, pid, ...environment } = row;
  const locked: LockedEnvironment = {
    ...{ tx, keyring, environment, space, events: [], topics: [] },
    query: queryWithin(pid),
    values: openValueStore(tx, keyring, row.id),
    work: new WorkBudget(),
  };
  const result = await change(locked);
  announceStatus(locked, row);
  await writeOutbox(locked);
  return result;
}

type Changeable = Omit<LockedEnvironment['environment'], 'id' | 'removedParameters'>;

export async function saveEnvironment(
  { tx, environment }: LockedEnvironment,
  changes: Partial<Changeable>,
  more?: Prisma.EnvironmentUpdateManyMutationInput,
): Promise<void> {
  Object.assign(environment, changes);
  const settings = changes.settings && JSON.stringify(changes.settings);
  await tx.environment.updateMany({ where: { id: environment.id }, data: { ...changes, settings, ...more } });
}

/** The revision that the steps of the operation under way render. */
export function wantedRevision({ environment }: LockedEnvironment): number {
  return environment.previewRevision ?? environment.revision;
}

/** The runs of the operation under way are being stopped, and no further step of it starts. */
export function isOperationStopping({ environment }: LockedEnvironment): boolean {
  return isStopping(environment.status) || environment.settings.isCancelled === true;
}

/** An operation in which nothing had to run comes back to the same status, and its outputs may still have changed. */
function announceStatus(
  { environment, events, topics, hasFinishedOperation }: LockedEnvironment,
  before: Pick<Environment, 'status' | 'awaiting'>,
): void {
  const { id, status, awaiting } = environment;
  const isSame = status === before.status && awaiting > 0 === before.awaiting > 0;
  if (isSame && !hasFinishedOperation) return;
  events.push({ type: 'environment', status, awaiting: awaiting > 0 });
  topics.push(`environment:${id}`);
}

/** Stores the transaction's events, and wakes whoever waits. Streams read all events, and webhooks and workflows the `pending`. */
async function writeOutbox({ query, environment, space, events, topics }: LockedEnvironment): Promise<void> {
  const { id, status, awaiting, revision } = environment;
  if (events.length + topics.length === 0) return;
  const requester = events.find((event) => event.type === 'request')?.actor;
  const context: EventContext = {
    ...{ status, revision, awaiting: awaiting > 0 },
    requester: requester === SYSTEM ? undefined : requester,
  };
  const asking = events.find((event) => event.type === 'approval' && event.status === 'pending');
  const isOfInterest = (event: NewEvent): boolean =>
    event.type === 'approval'
      ? event === asking || event.status !== 'pending'
      : !['grain', 'run'].includes(event.type);
  const pending = events.map((event) => space.hasListeners && isOfInterest(event));
  await query(Prisma.sql`
    WITH written AS (
      INSERT INTO events (environment_id, at, data, pending, context, outputs)
      SELECT ${id}, clock_timestamp(), data, pending, CASE WHEN pending THEN ${JSON.stringify(context)} END,
        CASE WHEN pending THEN (SELECT outputs FROM environments WHERE id = ${id}) END
      FROM unnest(${events.map((event) => JSON.stringify(event))}::text[], ${pending}::boolean[]) AS event (data, pending))
    ${notification([`events:${id}`, ...new Set(topics), ...(pending.includes(true) ? [DELIVERIES_DUE] : [])])}`);
}

/** Each run searches its log for them all. The oldest go first. */
const MOST_SECRET_CHARACTERS = 4 * 1024 * 1024;

/** A grain may leave a secret on a host, where a later one finds it with no template in between. */
export async function rememberSecrets(locked: LockedEnvironment, texts: string[]): Promise<void> {
  const { keyring, environment } = locked;
  if (texts.length === 0 || hasEnded(environment.status)) return;
  const earlier = environment.secrets === null ? [] : unseal(keyring, 'secrets', environment.secrets);
  let characters = 0;
  const kept = [...new Set([...texts, ...earlier])].filter(
    (text) => (characters += text.length) <= MOST_SECRET_CHARACTERS,
  );
  await saveEnvironment(locked, { secrets: seal(keyring, 'secrets', kept) });
}
