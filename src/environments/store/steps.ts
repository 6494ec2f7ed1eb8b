import { type Grain, Prisma } from '../../db/generated/client.ts';
import { grainAt, type GrainNode, type Graph, type reach } from '../engine/decide.ts';
import type { Locked } from './lock.ts';

type Wanted = ReturnType<typeof reach>;

type Row = GrainNode & Pick<Grain, 'skipped'>;

/** What is left out stays as it is, and "" clears a column. */
export type Columns = Partial<
  Record<'scope' | 'shown' | 'result' | 'fingerprint' | 'error', string> & Pick<Grain, 'skipped' | 'pinKeys'>
>;

/** The grains that one transaction has read, with its changes held back for a single write. */
export interface GraphRows {
  load(wanted: Wanted): Promise<Graph>;
  set(grain: GrainNode): void;
  amend(path: string, columns: Columns): void;
  /** Adds the changes since the last time to the transaction's writes. */
  save(): void;
  isSkipped(path: string): boolean;
}

export function graphRows({ tx, environment, events, writes }: Locked): GraphRows {
  const environmentId = environment.id;
  const graph = new Map<string, GrainNode>();
  const changed = new Map<string, Columns>();
  const skipped = new Map<string, boolean>();

  /** A join's edges are as many as its dependencies, so a grain that is only a neighbour is read without them. */
  const withEdges = new Set<string>();

  function readAll(): Promise<Row[]> {
    return tx.$queryRaw`
      SELECT path, status::text, waiting_for AS "waitingFor", started, skipped, depends_on AS "dependsOn", dependents
      FROM grains WHERE environment_id = ${environmentId} ORDER BY position`;
  }

  function readAround({ path, side }: Exclude<Wanted, 'all'>): Promise<Row[]> {
    return tx.$queryRaw`
      SELECT path, status::text, waiting_for AS "waitingFor", started, skipped,
        CASE path WHEN ${path} THEN depends_on ELSE '{}' END AS "dependsOn",
        CASE path WHEN ${path} THEN dependents ELSE '{}' END AS dependents
      FROM grains WHERE environment_id = ${environmentId} AND path = ANY ((
        SELECT path || CASE WHEN ${side === 'dependsOn'} THEN depends_on ELSE dependents END
        FROM grains WHERE environment_id = ${environmentId} AND path = ${path})::text[])
      ORDER BY position`;
  }

  function isLoaded({ path, side }: Exclude<Wanted, 'all'>): boolean {
    return withEdges.has(path) && grainAt(graph, path)[side].every((neighbour) => graph.has(neighbour));
  }

  return {
    async load(wanted) {
      if (wanted !== 'all' && isLoaded(wanted)) return graph;
      for (const row of await (wanted === 'all' ? readAll() : readAround(wanted))) {
        const { path, dependsOn, dependents } = row;
        if (!skipped.has(path)) skipped.set(path, row.skipped);
        if (withEdges.has(path)) continue;
        graph.set(path, { ...(graph.get(path) ?? row), dependsOn, dependents });
        if (wanted === 'all' || wanted.path === path) withEdges.add(path);
      }
      return graph;
    },
    set(grain) {
      const { path, status } = grain;
      if (status !== grainAt(graph, path).status) events.push({ type: 'grain', path, status });
      graph.set(path, grain);
      changed.set(path, changed.get(path) ?? {});
    },
    amend(path, columns) {
      changed.set(path, { ...changed.get(path), ...columns });
      if (columns.skipped !== undefined) skipped.set(path, columns.skipped);
    },
    save() {
      const updates = [...changed].map(([path, columns]) => {
        const { status, waitingFor, started } = grainAt(graph, path);
        return { path, status, waitingFor, started, ...columns };
      });
      if (updates.length > 0) writes.push(updateOf(environmentId, updates));
      changed.clear();
    },
    isSkipped: (path) => skipped.get(path) ?? false,
  };
}

function updateOf(
  environmentId: string,
  updates: (Omit<GrainNode, 'dependsOn' | 'dependents'> & Columns)[],
): Prisma.Sql {
  // Without ANY, Postgres would join with all of the environment's grains.
  return Prisma.sql`
    UPDATE grains g SET
      status = u.status, waiting_for = u."waitingFor", started = u.started,
      scope = coalesce(u.scope, g.scope), shown = coalesce(u.shown, g.shown), skipped = coalesce(u.skipped, g.skipped),
      result = nullif(coalesce(u.result, g.result), ''), error = nullif(coalesce(u.error, g.error), ''),
      fingerprint = nullif(coalesce(u.fingerprint, g.fingerprint), ''), pin_keys = coalesce(u."pinKeys", g.pin_keys)
    FROM json_to_recordset(${JSON.stringify(updates)}::json) AS u(
      path text, status grain_status, "waitingFor" int, started boolean,
      scope text, shown text, result text, skipped boolean, fingerprint text, error text, "pinKeys" text[])
    WHERE g.environment_id = ${environmentId} AND g.path = ANY (${updates.map(({ path }) => path)}::text[])
      AND g.path = u.path`;
}
