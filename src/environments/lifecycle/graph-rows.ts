import { grainAt, type GrainNode, type Graph, type reach } from './decide.ts';
import type { Locked } from './lock.ts';

type Wanted = ReturnType<typeof reach>;

/** The grains that one transaction has read, with its changes held back for a single write. */
export interface GraphRows {
  load(wanted: Wanted): Promise<Graph>;
  set(grain: GrainNode): void;
  save(): Promise<void>;
}

export function graphRows({ tx, environment, events }: Locked): GraphRows {
  const environmentId = environment.id;
  const graph = new Map<string, GrainNode>();
  const changed = new Set<string>();

  /** A join's edges are as many as its dependencies, so a grain that is only a neighbour is read without them. */
  const withEdges = new Set<string>();

  function readAll(): Promise<GrainNode[]> {
    return tx.$queryRaw`
      SELECT path, status::text, waiting_for AS "waitingFor", started, depends_on AS "dependsOn", dependents
      FROM grains WHERE environment_id = ${environmentId} ORDER BY position`;
  }

  function readAround({ path, side }: Exclude<Wanted, 'all'>): Promise<GrainNode[]> {
    return tx.$queryRaw`
      SELECT path, status::text, waiting_for AS "waitingFor", started,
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
      changed.add(path);
    },
    async save() {
      if (changed.size === 0) return;
      const rows = [...changed].map((path) => {
        const { status, waitingFor, started } = grainAt(graph, path);
        return { path, status, waitingFor, started };
      });
      // Without ANY, Postgres would join with all of the environment's grains.
      const saved = await tx.$queryRaw<{ path: string; skipped: boolean }[]>`
        UPDATE grains g SET status = c.status, waiting_for = c."waitingFor", started = c.started
        FROM json_to_recordset(${JSON.stringify(rows)}::json)
          AS c(path text, status grain_status, "waitingFor" int, started boolean)
        WHERE g.environment_id = ${environmentId} AND g.path = ANY (${[...changed]}::text[]) AND g.path = c.path
        RETURNING g.path, g.skipped`;
      const skipped = new Set(saved.filter((row) => row.skipped).map(({ path }) => path));
      for (const event of events) if (event.type === 'grain' && skipped.has(event.path)) event.skipped = true;
    },
  };
}
