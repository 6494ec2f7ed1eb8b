import type { Keyring } from '../../access/keyring.ts';
import type { Fallback } from '../../agents/routing.ts';
import type { GrainResult } from '../../blueprint/scope.ts';
import type { Queries, Query } from '../../db/database.ts';
import { type Grain, Prisma, type RunPhase } from '../../db/generated/client.ts';
import type { GrainOutline, GrainScope, GraphNode, NodeDefinition } from '../model/graph.ts';
import { unseal, upgradeScope } from '../model/sealed.ts';
import type { ResolvedValues } from '../model/values.ts';
import { openValueStore, type ValueStore } from './large-values.ts';
import type { LockedEnvironment } from './lock.ts';

/** The columns of a grain of which a step has a working copy under the same name. Its status is `grain_status`. */
const COPIED = [
  'revision',
  'started',
  'skipped',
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

/** The table of grains as they are at this moment: what is deployed, under the steps of the operation that is under way. */
export const CURRENT_GRAINS = Prisma.sql`(
  SELECT g.environment_id, g.path, g.position, g.kind, g.depends_on, g.dependents, g.state_keys, g.was_deployed, s.rendered_scope,
    coalesce(s.grain_status, g.status) AS status,
    ${copiedColumns((name) => `CASE WHEN s.grain_path IS NULL THEN g.${name} ELSE s.${name} END AS ${name}`)}
  FROM grains g JOIN environments owner ON owner.id = g.environment_id
  LEFT JOIN operation_steps s ON s.operation_id = owner.operation_id AND s.grain_path = g.path)`;

/** A grain as it is at this moment, with its sealed values opened. */
export interface CurrentGrain extends Pick<
  Grain,
  'path' | 'position' | 'status' | 'dependsOn' | 'dependents' | 'skipped' | 'error'
> {
  /** What the environment's revision wants it to be. */
  wanted: NodeDefinition;
  /** The definition that it was deployed with. */
  deployed: NodeDefinition;
  revision: number;
  started: boolean;
  /** What its last deploy that took effect read. */
  scope?: GrainScope;
  /** What the latest run of its step was rendered with. */
  renderedScope?: GrainScope;
  result?: GrainResult;
  fingerprint?: string;
  sealedShown: string | null;
  fallback?: Fallback;
  /** The phase of each of its runs. */
  runs: RunPhase[];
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

/** In the blueprint's order. */
export async function loadGrains(reader: GrainReader, paths?: string[]): Promise<CurrentGrain[]> {
  const { query, keyring, values, environment } = reader;
  const ofGrain = Prisma.sql`environment_id = g.environment_id AND grain_path = g.path`;
  const definitionAt = (revision: Prisma.Sql): Prisma.Sql => Prisma.sql`(
    SELECT definition FROM revision_grains WHERE environment_id = e.id AND path = g.path AND revision = ${revision})`;
  const rows = await query<Row>(Prisma.sql`
    SELECT path, position, g.status::text, depends_on AS "dependsOn", dependents, skipped, error, g.revision, started,
      scope, rendered_scope AS "renderedScope", result, fingerprint, shown AS "sealedShown",
      ${definitionAt(Prisma.sql`e.revision`)} AS wanted,
      CASE WHEN g.revision <> e.revision THEN ${definitionAt(Prisma.sql`g.revision`)} END AS deployed,
      ARRAY(SELECT phase::text FROM runs WHERE ${ofGrain}) AS runs,
      (SELECT count(*)::int FROM runs WHERE ${ofGrain} AND took_effect) AS deploys,
      (SELECT CASE WHEN fallback_for IS NOT NULL THEN json_build_object('agent', agent, 'named', fallback_for) END
       FROM runs WHERE ${ofGrain} AND took_effect ORDER BY serial DESC LIMIT 1) AS fallback
    FROM ${CURRENT_GRAINS} g JOIN environments e ON e.id = g.environment_id
    WHERE e.id = ${environment.id} ${paths ? Prisma.sql`AND path = ANY (${paths}::text[])` : Prisma.empty}
    ORDER BY position`);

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

/** The inputs of the environment's revision, and the results of those of the grains that have not failed. */
export async function loadInputsAndResults(
  { query, keyring, environment: { id, revision } }: LockedEnvironment,
  paths: string[],
): Promise<Pick<ResolvedValues, 'inputs' | 'results'>> {
  const [row] = await query<{ inputs: string; results: [path: string, result: string][] }>(Prisma.sql`
    SELECT inputs, to_json(ARRAY(
      SELECT json_build_array(path, result) FROM ${CURRENT_GRAINS} g
      WHERE environment_id = ${id} AND path = ANY (${paths}::text[]) AND result IS NOT NULL
        AND (error IS NULL OR status = 'deployed' OR (status = 'pending' AND was_deployed)))) AS results
    FROM revisions WHERE environment_id = ${id} AND number = ${revision}`);
  if (!row) throw new Error(`The environment ${id} has no revision ${String(revision)}.`);
  return {
    inputs: unseal(keyring, 'inputs', row.inputs),
    results: new Map(row.results.map(([path, result]) => [path, unseal(keyring, 'result', result)])),
  };
}

export async function insertGrains(tx: Queries, environmentId: string, nodes: GraphNode[]): Promise<void> {
  const dependents = new Map(nodes.map(({ path }) => [path, [] as string[]]));
  for (const { path, dependsOn } of nodes) for (const other of dependsOn) dependents.get(other)?.push(path);
  const rows = nodes.map(({ path, dependsOn, nodeDefinition }, position) => ({
    ...{ path, position, dependsOn },
    kind: nodeDefinition.definition.kind,
    dependents: dependents.get(path),
  }));
  // Prisma would compile a `createMany` anew for each launch.
  await tx.$executeRaw`
    INSERT INTO grains (environment_id, state_name, path, position, kind, depends_on, dependents)
    SELECT ${environmentId}, path, grain.* FROM json_to_recordset(${JSON.stringify(rows)}::json) AS grain(
      path text, position int, kind text, "dependsOn" text[], dependents text[])`;
}

/** The deployed graph, without its values. */
export function loadOutline({ tx, environment }: LockedEnvironment): Promise<GrainOutline[]> {
  return tx.grain.findMany({
    where: { environmentId: environment.id },
    select: {
      path: true,
      position: true,
      status: true,
      error: true,
      started: true,
      dependsOn: true,
      dependents: true,
    },
    orderBy: { position: 'asc' },
  });
}

/** The errors of these environments' grains, in the blueprints' order. */
export function listGrainErrors(
  queries: Queries,
  environmentIds: string[],
): Promise<Record<'environmentId' | 'path' | 'error', string>[]> {
  return queries.$queryRaw`
    SELECT environment_id AS "environmentId", path, error FROM ${CURRENT_GRAINS} g
    WHERE environment_id = ANY (${environmentIds}::text[]) AND error IS NOT NULL ORDER BY position`;
}
