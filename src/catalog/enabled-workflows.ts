import type { WorkflowDefinition } from '../blueprint/workflow.ts';
import type { Queries } from '../db/database.ts';
import { type Findings, parseSummary } from './summary.ts';

/** A bound workflow that is enabled, as its repository's last sync found it. */
export interface EnabledWorkflow extends Findings {
  /** `REPOSITORY/NAME`, which is unique in its space. */
  key: string;
  name: string;
  repository: string;
  spaceId: number;
  definition: WorkflowDefinition;
  enabledBy: string;
  enabledAt: Date;
  enabledAsAdmin: boolean;
}

/** Stands in for the definition of a file that a push has made unreadable, so that its errors still show. */
const UNREADABLE: WorkflowDefinition = { scope: 'env', triggers: [], resourceTypes: [] };

/** Those of one space, or of all. */
export async function listEnabledWorkflows(
  queries: Queries,
  only: number | null = null,
): Promise<EnabledWorkflow[]> {
  const rows = await queries.$queryRaw<
    (Omit<EnabledWorkflow, keyof Findings | 'definition'> & { summary: string })[]
  >`
    SELECT DISTINCT ON (space_id, key) r.name || '/' || b.name AS key, b.name, r.name AS repository, space_id AS "spaceId", summary,
      enabled_by AS "enabledBy", enabled_at AS "enabledAt", enabled_as_admin AS "enabledAsAdmin"
    FROM blueprints b JOIN repositories r ON r.id = b.repository_id
    WHERE enabled_by IS NOT NULL AND asset_kind IS NULL AND space_id = coalesce(${only}, space_id)
    ORDER BY space_id, key, path`;
  return rows.flatMap(({ summary, ...row }) => {
    const { outline, errors, warnings } = parseSummary(summary);
    const definition = outline.workflow ?? (errors.length > 0 ? UNREADABLE : undefined);
    return definition && definition.scope !== 'space'
      ? { ...row, outline, errors, warnings, definition }
      : [];
  });
}
