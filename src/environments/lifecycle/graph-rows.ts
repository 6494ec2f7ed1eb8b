import { grainAt, type GrainNode, type Graph, type reach } from './decide.ts';
import type { Locked } from './lock.ts';

const NODE = {
  path: true,
  status: true,
  dependsOn: true,
  dependents: true,
  waitingFor: true,
  started: true,
} as const;

/** The grains that one transaction has read, with its changes held back for a single write. */
export interface GraphRows {
  load(wanted: ReturnType<typeof reach>): Promise<Graph>;
  set(grain: GrainNode): void;
  save(): Promise<void>;
}

export function graphRows({ tx, environment, events }: Locked): GraphRows {
  const environmentId = environment.id;
  const graph = new Map<string, GrainNode>();
  const changed = new Set<string>();

  async function read(paths?: string[]): Promise<void> {
    const missing = paths?.filter((path) => !graph.has(path));
    if (missing?.length === 0) return;
    const rows = await tx.grain.findMany({
      where: { environmentId, path: missing && { in: missing } },
      select: NODE,
      orderBy: { position: 'asc' },
    });
    for (const row of rows) if (!graph.has(row.path)) graph.set(row.path, row);
  }

  return {
    async load(wanted) {
      if (wanted === 'all') await read();
      else {
        await read([wanted.path]);
        await read(grainAt(graph, wanted.path)[wanted.side]);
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
      const saved = await tx.$queryRaw<{ path: string; skipped: boolean }[]>`
        UPDATE grains g SET status = c.status, waiting_for = c."waitingFor", started = c.started
        FROM json_to_recordset(${JSON.stringify(rows)}::json)
          AS c(path text, status grain_status, "waitingFor" int, started boolean)
        WHERE g.environment_id = ${environmentId} AND g.path = c.path
        RETURNING g.path, g.skipped`;
      const skipped = new Set(saved.filter((row) => row.skipped).map(({ path }) => path));
      for (const event of events) if (event.type === 'grain' && skipped.has(event.path)) event.skipped = true;
    },
  };
}
