import type { Keyring } from '../../access/keyring.ts';
import type { Fallback } from '../../agents/routing.ts';
import type { GrainResult } from '../../blueprint/scope.ts';
import type { Queries, Query } from '../../db/database.ts';
import { type Grain, Prisma } from '../../db/generated/client.ts';
import type { GrainOutline, GrainScope, KeyedNode, NodeDefinition } from '../model/graph.ts';
import { outputsByReference } from '../model/references.ts';
import { openReferences, seal, unseal, upgradeScope } from '../model/sealed.ts';
import type { ResolvedValues } from '../model/values.ts';
import { openValueStore, type ValueStore } from './large-values.ts';
import { type LockedEnvironment, wantedRevision } from './lock.ts';

/** The columns of a grain of which a step has a working copy under the same name. Its status is `grain_status`. */
const COPIED = [
  'revision',
  'started',
  'skipped',
  'unwanted',
  'scope',
  'shown',
  'pin_keys',
  'result',
  'fingerprint',
  'error',
];

/** Those columns as a list in SQL. */
export function copiedColumns(format: (name: string) => string = String): Prisma.Sql {
  return Prisma.raw(COPIED.map(format).join(', '));
}

function workingCopyOf(name: string): string {
  return `CASE WHEN s.grain_key IS NULL THEN g.${name} ELSE s.${name} END AS ${name}`;
}

/** The grains that a revision lists or that are still to be destroyed, under the working copies of an operation's steps. */
function grainsUnder(revision: string, operation: string): Prisma.Sql {
  return Prisma.sql`(
    SELECT g.environment_id, g.key, coalesce(w.path, g.path) AS path, g.position, w.rank, g.kind, w.definition,
      w.key IS NOT NULL AS is_listed, coalesce(w.depends_on, '{}') AS depends_on, g.outlasted_by, g.state_keys,
      g.was_deployed, g.resources, g.drift, s.rendered_scope, coalesce(s.grain_status, g.status) AS status,
      ${copiedColumns(workingCopyOf)}
    FROM grains g JOIN environments owner ON owner.id = g.environment_id
    LEFT JOIN revision_grains w ON w.environment_id = g.environment_id AND w.revision = ${Prisma.raw(revision)} AND w.key = g.key
    LEFT JOIN operation_steps s ON s.operation_id = ${Prisma.raw(operation)} AND s.grain_key = g.key
    WHERE w.key IS NOT NULL OR s.grain_key IS NOT NULL OR (g.started AND g.status <> 'destroyed'))`;
}

/** The table of grains as they are at this moment: what is deployed, under the steps of a change that is under way. */
export const CURRENT_GRAINS = grainsUnder(
  'owner.revision',
  "CASE owner.mode WHEN 'change' THEN owner.operation_id END",
);

/** The same as the operation under way sees them. For a preview, that is as they would be. */
export const WORKING_GRAINS = grainsUnder(
  'coalesce(owner.preview_revision, owner.revision)',
  'owner.operation_id',
);

/** Holds for one of those whose last deploy left out hosts or tasks. */
export const IS_OUT_OF_DATE = Prisma.sql`(
  status = 'deployed' AND kind <> 'blueprint' AND scope IS NOT NULL AND fingerprint IS NULL AND NOT unwanted)`;

/** A grain with its sealed values opened. */
export interface CurrentGrain
  extends
    Pick<
      GrainOutline,
      'key' | 'path' | 'position' | 'status' | 'error' | 'isListed' | 'unwanted' | 'wasDeployed' | 'started'
    >,
    Pick<Grain, 'revision' | 'skipped' | 'pinKeys'> {
  /** What the revision wants it to be. For a grain that it does not list, the same as `deployed`. */
  wanted: NodeDefinition;
  /** The definition that it was deployed with. */
  deployed: NodeDefinition;
  /** What its last deploy that took effect read. */
  scope?: GrainScope;
  /** What the latest run of its step was rendered with. */
  renderedScope?: GrainScope;
  result?: GrainResult;
  fingerprint?: string;
  sealedShown: string | null;
  fallback?: Fallback;
}

type Opened = 'wanted' | 'deployed' | 'scope' | 'renderedScope' | 'result' | 'fingerprint';

type Row = Omit<CurrentGrain, Opened | 'fallback'> &
  Record<Opened, string | null> & { wanted: string; deploys: number; fallback: Fallback | null };

export interface GrainReader {
  query: Query;
  keyring: Keyring;
  values: ValueStore;
  environment: { id: string };
}

/** For reading grains without the environment's lock. */
export function readerOf(tx: Queries, keyring: Keyring, id: string): GrainReader {
  return {
    query: (statement) => tx.$queryRaw(statement),
    keyring,
    values: openValueStore(tx, keyring, id),
    environment: { id },
  };
}

/** In the blueprint's order, and then those that it no longer lists. */
export async function loadGrains(
  reader: GrainReader,
  keys?: string[],
  table = CURRENT_GRAINS,
): Promise<CurrentGrain[]> {
  const { query, keyring, values, environment } = reader;
  const tookEffect = Prisma.sql`environment_id = g.environment_id AND grain_key = g.key AND phase = 'deploy' AND took_effect`;
  const rows = await query<Row>(Prisma.sql`
    SELECT g.key, g.path, position, status::text, is_listed AS "isListed", unwanted, started, skipped, error, g.revision,
      was_deployed AS "wasDeployed", pin_keys AS "pinKeys", scope, rendered_scope AS "renderedScope", result,
      fingerprint, shown AS "sealedShown", coalesce(g.definition, d.definition) AS wanted,
      nullif(d.definition, g.definition) AS deployed,
      (SELECT count(*)::int FROM runs WHERE ${tookEffect}) AS deploys,
      (SELECT CASE WHEN fallback_for IS NOT NULL THEN json_build_object('agent', agent, 'named', fallback_for) END
       FROM runs WHERE ${tookEffect} ORDER BY attempt DESC LIMIT 1) AS fallback
    FROM ${table} g
    LEFT JOIN revision_grains d ON d.environment_id = g.environment_id AND d.revision = g.revision AND d.key = g.key
    WHERE g.environment_id = ${environment.id} ${keys ? Prisma.sql`AND g.key = ANY (${keys}::text[])` : Prisma.empty}
    ORDER BY g.rank, position`);

  const grains: CurrentGrain[] = [];
  for (const { deploys, scope, renderedScope, result, fingerprint, deployed, ...row } of rows) {
    const wanted = unseal(keyring, 'definition', row.wanted);
    grains.push({
      ...row,
      wanted,
      fallback: row.fallback ?? undefined,
      deployed: deployed === null ? wanted : unseal(keyring, 'definition', deployed),
      scope: scope === null ? undefined : upgradeScope(await values.open('scope', scope), deploys),
      renderedScope:
        renderedScope === null ? undefined : upgradeScope(await values.open('scope', renderedScope)),
      result: result === null ? undefined : unseal(keyring, 'result', result),
      fingerprint: fingerprint === null ? undefined : unseal(keyring, 'fingerprint', fingerprint),
    });
  }
  return grains;
}

const SKIPPED: GrainResult = { outputs: {}, skipped: true };

/** The inputs of the wanted revision, and the results of those of its grains that have not failed. */
export async function loadInputsAndResults(
  locked: LockedEnvironment,
  paths: string[],
): Promise<Pick<ResolvedValues, 'inputs' | 'references' | 'results'>> {
  const { query, keyring, environment } = locked;
  const { id, operationId } = environment;
  const revision = wantedRevision(locked);
  // Unlike `WORKING_GRAINS`, this finds the grains through the index of their paths.
  const [row] = await query<{
    inputs: string;
    references: string | null;
    results: [path: string, result: string | null][];
  }>(Prisma.sql`
    SELECT inputs, env_references AS "references", to_json(ARRAY(
      SELECT json_build_array(path, CASE WHEN NOT unwanted THEN result END) FROM (
        SELECT w.path, g.was_deployed, coalesce(s.grain_status, g.status) AS status,
          ${copiedColumns(workingCopyOf)}
        FROM revision_grains w JOIN grains g ON g.environment_id = w.environment_id AND g.key = w.key
        LEFT JOIN operation_steps s ON s.operation_id = ${operationId} AND s.grain_key = g.key
        WHERE w.environment_id = ${id} AND w.revision = ${revision} AND w.path = ANY (${paths}::text[])) g
      WHERE unwanted OR (result IS NOT NULL
        AND (error IS NULL OR status = 'deployed' OR (status = 'pending' AND was_deployed))))) AS results
    FROM revisions WHERE environment_id = ${id} AND number = ${revision}`);
  if (!row) throw new Error(`The environment ${id} has no revision ${String(revision)}.`);
  return {
    inputs: unseal(keyring, 'inputs', row.inputs),
    references: outputsByReference(openReferences(keyring, row)),
    results: new Map(
      row.results.map(([path, result]) => [
        path,
        result === null ? SKIPPED : unseal(keyring, 'result', result),
      ]),
    ),
  };
}

/** Adds a row for each key that has none. Such a row counts for nothing until a revision that lists it is deployed. */
export async function insertGrains(tx: Queries, environmentId: string, nodes: KeyedNode[]): Promise<void> {
  const rows = nodes.map(({ key, path, nodeDefinition }) => ({
    key,
    path,
    kind: nodeDefinition.definition.kind,
  }));
  // Prisma would compile a `createMany` anew for each launch.
  await tx.$executeRaw`
    INSERT INTO grains (environment_id, key, path, kind, outlasted_by, position)
    SELECT ${environmentId}, key, path, kind, '{}',
      (SELECT coalesce(max(position), -1) FROM grains WHERE environment_id = ${environmentId}) + row_number() OVER (ORDER BY number)
    FROM ROWS FROM (json_to_recordset(${JSON.stringify(rows)}::json) AS (key text, path text, kind text))
      WITH ORDINALITY AS node (key, path, kind, number)
    WHERE NOT EXISTS (SELECT FROM grains WHERE environment_id = ${environmentId} AND key = node.key)`;
}

/** The graph, without its values. */
export function loadOutline(
  { query, environment }: GrainReader,
  table = CURRENT_GRAINS,
): Promise<GrainOutline[]> {
  return query(Prisma.sql`
    SELECT key, path, position, kind, status::text, error, started, was_deployed AS "wasDeployed", unwanted,
      outlasted_by AS "outlastedBy", is_listed AS "isListed", depends_on AS "dependsOn",
      scope IS NOT NULL AND kind <> 'blueprint' AS "hasEffects", ${IS_OUT_OF_DATE} AS "isOutOfDate",
      drift
    FROM ${table} g WHERE environment_id = ${environment.id} ORDER BY rank, position`);
}

export async function saveOutlasting(
  { tx, environment }: LockedEnvironment,
  grains: Pick<GrainOutline, 'key' | 'outlastedBy'>[],
): Promise<void> {
  if (grains.length === 0) return;
  await tx.$executeRaw`
    UPDATE grains g SET outlasted_by = u."outlastedBy"
    FROM json_to_recordset(${JSON.stringify(grains)}::json) AS u(key text, "outlastedBy" text[])
    WHERE environment_id = ${environment.id} AND g.key = u.key`;
}

/**
 * For grains that an update has destroyed: forgets their values, so that they are new if they come back. One that the
 * revision still lists is then like any other whose `when` is false.
 */
export async function clearRemoved({ tx, keyring, environment }: LockedEnvironment): Promise<void> {
  await tx.$executeRaw`
    UPDATE grains g SET scope = NULL, shown = NULL, pin_keys = '{}', fingerprint = NULL, resources = NULL, drift = NULL,
      state_keys = '{}', unwanted = false, deployment = CASE WHEN NOT s.took_effect THEN deployment END,
      skipped = w.key IS NOT NULL, was_deployed = w.key IS NOT NULL,
      status = CASE WHEN w.key IS NULL THEN g.status ELSE 'deployed' END,
      result = CASE WHEN w.key IS NOT NULL THEN ${seal(keyring, 'result', SKIPPED)} END
    FROM operation_steps s LEFT JOIN revision_grains w
      ON w.environment_id = ${environment.id} AND w.revision = ${environment.revision} AND w.key = s.grain_key
    WHERE s.operation_id = ${environment.operationId} AND s.action = 'destroy' AND s.status = 'succeeded'
      AND g.environment_id = ${environment.id} AND g.key = s.grain_key`;
}

/** The errors and the drift of these environments' grains, in the blueprints' order. */
export function listGrainTroubles(
  queries: Queries,
  environmentIds: string[],
): Promise<Pick<Grain, 'environmentId' | 'path' | 'error' | 'drift'>[]> {
  return queries.$queryRaw`
    SELECT environment_id AS "environmentId", path, error, drift FROM ${CURRENT_GRAINS} g
    WHERE environment_id = ANY (${environmentIds}::text[]) AND (error IS NOT NULL OR drift IS NOT NULL)
    ORDER BY rank, position`;
}
