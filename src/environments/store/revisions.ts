import type { Keyring } from '../../access/keyring.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment, Pin, Revision } from '../../db/generated/client.ts';
import { createMasker } from '../../masking/masker.ts';
import type { GraphNode } from '../model/graph.ts';
import { seal, type Sealed, unseal } from '../model/sealed.ts';
import type { LockedEnvironment } from './lock.ts';

/** The pins of a revision, by `pinKey`. */
export type StoredPin = Pick<Pin, 'key' | 'store' | 'branch' | 'commit' | 'path' | 'treeId'>;

type NewPin = Pick<StoredPin, 'key' | 'store' | 'commit' | 'treeId'> & Partial<StoredPin>;

export interface NewRevision extends Pick<Sealed, 'inputs'> {
  /** Those that are new, or differ from the revision before. */
  nodes: GraphNode[];
  pins: NewPin[];
  /** A pin whose origin holds one of these is stored sealed. */
  secrets: string[];
}

export function loadRevision(queries: Queries, environmentId: string, number: number): Promise<Revision> {
  return queries.revision.findUniqueOrThrow({ where: { environmentId_number: { environmentId, number } } });
}

export async function insertFirstRevision(
  locked: LockedEnvironment,
  blueprint: Pick<Sealed, 'blueprintText' | 'declarations'> & { home?: BlueprintOrigin },
  revision: NewRevision,
): Promise<void> {
  const { tx, keyring, environment } = locked;
  await tx.revision.create({
    data: {
      environmentId: environment.id,
      number: 1,
      blueprintBranch: blueprint.home?.branch,
      blueprintCommit: blueprint.home?.commit,
      blueprintText: seal(keyring, 'blueprintText', blueprint.blueprintText),
      declarations: seal(keyring, 'declarations', blueprint.declarations),
      inputs: seal(keyring, 'inputs', revision.inputs),
    },
    select: { number: true },
  });
  await insertParts(locked, 1, revision);
}

/** Stores the environment's revision, with these changes, under a new number. */
export async function insertNextRevision(locked: LockedEnvironment, revision: NewRevision): Promise<number> {
  const { tx, keyring, environment } = locked;
  const { id, revision: base } = environment;
  const [{ number }] = await tx.$queryRaw<[{ number: number }]>`
    INSERT INTO revisions (environment_id, number, blueprint_branch, blueprint_commit, blueprint_text, declarations, inputs)
    SELECT environment_id, (SELECT max(number) + 1 FROM revisions WHERE environment_id = ${id}),
      blueprint_branch, blueprint_commit, blueprint_text, declarations, ${seal(keyring, 'inputs', revision.inputs)}
    FROM revisions WHERE environment_id = ${id} AND number = ${base}
    RETURNING number`;
  await insertParts(locked, number, revision);
  await tx.$executeRaw`
    INSERT INTO pins (environment_id, revision, key, store, branch, commit, path, secret_origin, tree_id)
    SELECT environment_id, ${number}, key, store, branch, commit, path, secret_origin, tree_id
    FROM pins WHERE environment_id = ${id} AND revision = ${base}
    ON CONFLICT DO NOTHING`;
  await tx.$executeRaw`
    INSERT INTO revision_grains (environment_id, revision, path, definition)
    SELECT environment_id, ${number}, path, definition FROM revision_grains WHERE environment_id = ${id} AND revision = ${base}
    ON CONFLICT DO NOTHING`;
  return number;
}

async function insertParts(locked: LockedEnvironment, number: number, revision: NewRevision): Promise<void> {
  const { tx, keyring, environment } = locked;
  const paths = revision.nodes.map(({ path }) => path);
  const definitions = revision.nodes.map(({ nodeDefinition }) => seal(keyring, 'definition', nodeDefinition));
  await tx.$executeRaw`
    INSERT INTO revision_grains (environment_id, revision, path, definition)
    SELECT ${environment.id}, ${number}, * FROM unnest(${paths}::text[], ${definitions}::text[])`;
  await addPins(locked, number, revision.pins, revision.secrets);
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
  revision?: number,
): Promise<Pin[]> {
  const pins = await queries.pin.findMany({ where: { environmentId, revision } });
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

type ShownRevision = Pick<Revision, 'blueprintCommit' | 'declarations' | 'inputs'>;

/** What lists show of each environment's revision, by the environment's id. */
export async function loadShownRevisions(
  queries: Queries,
  environments: Pick<Environment, 'id' | 'revision'>[],
): Promise<Map<string, ShownRevision>> {
  const rows = await queries.$queryRaw<(ShownRevision & { id: string })[]>`
    SELECT id, blueprint_commit AS "blueprintCommit", declarations, inputs
    FROM unnest(${environments.map(({ id }) => id)}::text[], ${environments.map(({ revision }) => revision)}::int[]) AS e (id, revision)
    JOIN revisions ON environment_id = id AND number = revision`;
  return new Map(rows.map(({ id, ...revision }) => [id, revision]));
}
