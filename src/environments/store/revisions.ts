import type { Keyring } from '../../access/keyring.ts';
import { uploadsAmong } from '../../blueprint/uploads.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment, Pin, Revision, RevisionGrain } from '../../db/generated/client.ts';
import { holdUploads } from '../../inputs/uploads/store.ts';
import { createMasker } from '../../masking/masker.ts';
import type { Problem } from '../../problem.ts';
import type { KeyedNode } from '../model/graph.ts';
import { seal, type Sealed, unseal } from '../model/sealed.ts';
import { connect, disconnect, USER_COUNT } from './connections.ts';
import { insertGrains } from './grains.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';

/** The pins of a revision, by `pinKey`. */
export type StoredPin = Pick<Pin, 'key' | 'store' | 'branch' | 'commit' | 'path' | 'treeId'>;

type NewPin = Pick<StoredPin, 'key' | 'store' | 'commit' | 'treeId'> & Partial<StoredPin>;

export interface NewRevision extends Pick<
  Sealed,
  'blueprintText' | 'declarations' | 'inputs' | 'references'
> {
  home?: BlueprintOrigin;
  warnings: Problem[];
  nodes: KeyedNode[];
  pins: NewPin[];
  /** The pins that it shares with an earlier revision. */
  keptPins?: { revision: number; keys: string[] };
  /** A pin whose origin holds one of these is stored sealed. */
  secrets: string[];
}

export function loadRevision(queries: Queries, environmentId: string, number: number): Promise<Revision> {
  return queries.revision.findUniqueOrThrow({ where: { environmentId_number: { environmentId, number } } });
}

/** In the blueprint's order. There are none for a revision that was never deployed. */
export async function loadNodes(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  revision: number,
): Promise<KeyedNode[]> {
  const rows = await queries.revisionGrain.findMany({
    where: { environmentId, revision },
    orderBy: { rank: 'asc' },
  });
  const paths = new Map(rows.map(({ key, path }) => [key, path]));
  return rows.map(({ key, path, dependsOn, definition }) => ({
    ...{ key, path, dependsOn: dependsOn.flatMap((other) => paths.get(other) ?? []) },
    nodeDefinition: unseal(keyring, 'definition', definition),
  }));
}

/** Stores a revision under the next number, which it gives. It has no effect until an operation deploys it. */
export async function insertRevision(locked: LockedEnvironment, revision: NewRevision): Promise<number> {
  const { tx, keyring, environment } = locked;
  const { id } = environment;
  const { home, nodes, keptPins, references } = revision;
  const [{ number }] = await tx.$queryRaw<[{ number: number }]>`
    INSERT INTO revisions (environment_id, number, blueprint_branch, blueprint_commit, blueprint_text, declarations, inputs, env_references, warnings)
    VALUES (${id}, (SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE environment_id = ${id}),
      ${home?.branch ?? null}, ${home?.commit ?? null}, ${seal(keyring, 'blueprintText', revision.blueprintText)},
      ${seal(keyring, 'declarations', revision.declarations)}, ${seal(keyring, 'inputs', revision.inputs)},
      ${Object.keys(references).length > 0 ? seal(keyring, 'references', references) : null},
      ${JSON.stringify(revision.warnings)})
    RETURNING number`;
  await connect(locked, number, references);
  await holdUploads(
    tx,
    { environmentId: id, revision: number },
    uploadsAmong(revision.declarations.inputs, revision.inputs),
  );
  if (nodes.some(({ nodeDefinition }) => nodeDefinition.definition.envLabels))
    await saveEnvironment(locked, { setsLabels: true });
  await insertGrains(tx, id, nodes);
  await tx.$executeRaw`
    INSERT INTO revision_grains (environment_id, revision, key, path, rank, depends_on, schedules, definition)
    SELECT ${id}, ${number}, * FROM json_to_recordset(${JSON.stringify(rowsOf(keyring, nodes))}::json)
      AS node(key text, path text, rank int, "dependsOn" text[], schedules text, definition text)`;
  await addPins(locked, number, revision.pins, revision.secrets);
  if (keptPins) {
    await tx.$executeRaw`
      INSERT INTO pins (environment_id, revision, key, store, branch, commit, path, secret_origin, tree_id)
      SELECT environment_id, ${number}, key, store, branch, commit, path, secret_origin, tree_id
      FROM pins WHERE environment_id = ${id} AND revision = ${keptPins.revision} AND key = ANY (${keptPins.keys}::text[])
      ON CONFLICT DO NOTHING`;
  }
  return number;
}

function rowsOf(keyring: Keyring, nodes: KeyedNode[]): Omit<RevisionGrain, 'environmentId' | 'revision'>[] {
  const keys = new Map(nodes.map(({ key, path }) => [path, key]));
  return nodes.map(({ key, path, dependsOn, nodeDefinition }, rank) => {
    const schedules = (nodeDefinition.definition.actions ?? []).flatMap(({ name, schedule }) =>
      schedule ? { action: name, ...schedule } : [],
    );
    return {
      ...{ key, path, rank, dependsOn: dependsOn.flatMap((other) => keys.get(other) ?? []) },
      schedules: schedules.length > 0 ? JSON.stringify(schedules) : null,
      definition: seal(keyring, 'definition', nodeDefinition),
    };
  });
}

/** For a revision that was only previewed, or was turned down. The history keeps its commit and its inputs. */
export async function discardRevision(locked: LockedEnvironment, revision: number): Promise<void> {
  const { tx, environment } = locked;
  const where = { environmentId: environment.id, revision };
  await tx.revisionGrain.deleteMany({ where });
  await tx.pin.deleteMany({ where });
  await tx.uploadUse.deleteMany({ where });
  await disconnect(locked, revision);
}

/** The first pin of a key holds. */
export async function addPins(
  { tx, keyring, environment }: LockedEnvironment,
  revision: number,
  pins: NewPin[],
  secrets: string[],
): Promise<void> {
  if (pins.length === 0) return;
  await tx.pin.createMany({
    data: pins.map((pin) => ({
      ...pin,
      ...hideOrigin(keyring, pin, secrets),
      environmentId: environment.id,
      revision,
    })),
    skipDuplicates: true,
  });
}

export async function loadPins(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  revisions?: number[],
): Promise<Pin[]> {
  const pins = await queries.pin.findMany({
    where: { environmentId, revision: revisions && { in: revisions } },
  });
  return pins.map((pin) => ({
    ...pin,
    ...(pin.secretOrigin !== null && unseal(keyring, 'origin', pin.secretOrigin)),
  }));
}

/** The columns to store in place of a pin's own, if its origin holds a secret. */
export function hideOrigin(
  keyring: Keyring,
  { store, branch = null, path = null }: NewPin,
  secrets: string[],
): Pick<Pin, 'store' | 'branch' | 'path' | 'secretOrigin'> | undefined {
  const held = secrets.filter((secret) =>
    [store, branch, path].some((text) => text?.includes(secret.trim())),
  );
  if (held.length === 0) return undefined;
  const masker = createMasker(held);
  return {
    store: masker.text(store),
    branch: branch && masker.text(branch),
    path: path && masker.text(path),
    secretOrigin: seal(keyring, 'origin', { store, branch, path }),
  };
}

/** The commit of each pin that these runs use, by `REVISION KEY`. */
export async function loadCommits(
  { tx, environment }: LockedEnvironment,
  revisions: number[],
): Promise<Map<string, string>> {
  const pins = await tx.$queryRaw<Pick<Pin, 'revision' | 'key' | 'commit'>[]>`
    SELECT revision, key, commit FROM pins WHERE environment_id = ${environment.id} AND revision = ANY (${revisions}::int[])`;
  return new Map(pins.map(({ revision, key, commit }) => [`${String(revision)} ${key}`, commit]));
}

type ShownRevision = Pick<
  Revision,
  'blueprintCommit' | 'declarations' | 'inputs' | 'references' | 'warnings'
> & { userCount: number };

/** What lists show of each environment's revision, by the environment's id. */
export async function loadShownRevisions(
  queries: Queries,
  environments: Pick<Environment, 'id' | 'revision'>[],
): Promise<Map<string, ShownRevision>> {
  const rows = await queries.$queryRaw<(ShownRevision & { id: string })[]>`
    SELECT id, blueprint_commit AS "blueprintCommit", declarations, inputs, warnings,
      env_references AS "references", ${USER_COUNT} AS "userCount"
    FROM unnest(${environments.map(({ id }) => id)}::text[], ${environments.map(({ revision }) => revision)}::int[]) AS e (id, revision)
    JOIN revisions ON environment_id = id AND number = revision`;
  return new Map(rows.map(({ id, ...revision }) => [id, revision]));
}

/** Every grain that the environment has or had, with the paths that it has in any revision. */
export function listGrainNames(
  queries: Queries,
  environmentId: string,
): Promise<(Record<'key' | 'path' | 'kind', string> & { paths: string[] })[]> {
  return queries.$queryRaw`
    SELECT key, path, kind, coalesce(paths, '{}') AS paths FROM grains
    LEFT JOIN (
      SELECT key, array_agg(DISTINCT path) AS paths FROM revision_grains WHERE environment_id = ${environmentId} GROUP BY key
    ) named USING (key)
    WHERE environment_id = ${environmentId}`;
}
