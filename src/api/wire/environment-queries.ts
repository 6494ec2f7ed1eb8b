import { z } from 'zod';
import type { Caller } from '../../access/people/caller.ts';
import { EnvironmentStatus } from '../../db/generated/enums.ts';
import { LIVE, RUN_STATUSES } from '../../environments/status.ts';
import { type EnvironmentFilter, type Page } from '../../environments/views/list.ts';
import { COMPUTED_STATUS } from './environments.ts';
import { agreed, count, flag, oneOf, repeatable } from './fields.ts';

const DEFAULT_PAGE = 50;
const LARGEST_PAGE = 500;

const pageSize = count
  .optional()
  .describe(`${String(DEFAULT_PAGE)} by default, ${String(LARGEST_PAGE)} at most.`);

const labels = repeatable(z.string().regex(/^[^:]/, 'must be key:value, or a key'))
  .optional()
  .describe('`key:value`, or `key` for any value. When repeated, all must match.');

const published = {
  is_published: flag.optional(),
  isPublished: flag.optional().describe("Torque's spelling."),
};

const subType = oneOf(['blueprint', 'workflow'])
  .optional()
  .describe('With `workflow`, the runs of workflows are listed in place of environments.');

export const listQuery = z.object({
  sub_type: subType,
  ...published,
  filter: oneOf(['my', 'all', 'automation', 'auto']).optional(),
  count: pageSize,
  skip: count.optional(),
  active_only: flag.optional(),
  environment_name: z.string().optional().describe('Part of the name.'),
  sandbox_name: z.string().optional().meta({ deprecated: true }),
  labels,
});

export function readListQuery(query: z.infer<typeof listQuery>, caller: Caller): [EnvironmentFilter, Page] {
  const filter = {
    caller,
    runs: query.sub_type === 'workflow' ? ('only' as const) : undefined,
    ownerEmail: query.filter === 'my' ? caller.email : undefined,
    participant: query.filter === 'my' ? caller.email : undefined,
    automation: query.filter?.startsWith('auto') ? true : undefined,
    isPublished: query.is_published ?? query.isPublished,
    statuses: query.active_only ? LIVE : undefined,
    name: agreed('environment_name', query.environment_name, query.sandbox_name),
    labels: query.labels?.map(readLabel),
  };
  return [
    filter,
    { skip: query.skip ?? 0, take: bounded(query.count), sortBy: 'startedAt', direction: 'desc' },
  ];
}

const SORT_BY = {
  start_time: 'startedAt',
  scheduled_end_time: 'scheduledEndAt',
  name: 'name',
  blueprint_name: 'blueprintName',
  owner_email: 'ownerEmail',
  status: 'status',
} as const;

export const pagedQuery = z.object({
  sub_type: subType,
  ...published,
  status: repeatable(oneOf([...new Set([...Object.values(COMPUTED_STATUS), 'Awaiting'])])).optional(),
  name: z.string().optional().describe('Part of the name.'),
  blueprint_name: z.string().optional(),
  owner_email: z.string().optional(),
  labels,
  'paging_info.skip': count.optional(),
  'paging_info.take': pageSize,
  sort_by: oneOf(Object.keys(SORT_BY) as (keyof typeof SORT_BY)[]).optional(),
  sort_by_direction: oneOf(['asc', 'desc', 'ascending', 'descending', '0', '1'])
    .optional()
    .describe('0 is ascending. Descending by default.'),
});

export function readPagedQuery(query: z.infer<typeof pagedQuery>, caller: Caller): [EnvironmentFilter, Page] {
  const { status, sort_by_direction: direction = 'desc' } = query;
  const statuses = status && statusesNamed(status);
  const namesRuns = !query.sub_type && statuses?.some((each) => RUN_STATUSES.includes(each));
  return [
    {
      statuses,
      runs: query.sub_type === 'workflow' ? 'only' : namesRuns ? 'too' : undefined,
      caller,
      awaiting: status?.includes('Awaiting'),
      name: query.name,
      isPublished: query.is_published ?? query.isPublished,
      blueprintName: query.blueprint_name,
      ownerEmail: query.owner_email,
      participant: query.owner_email?.toLowerCase() === caller.email ? caller.email : undefined,
      labels: query.labels?.map(readLabel),
    },
    {
      skip: query['paging_info.skip'] ?? 0,
      take: bounded(query['paging_info.take']),
      sortBy: SORT_BY[query.sort_by ?? 'start_time'],
      direction: direction.startsWith('asc') || direction === '0' ? 'asc' : 'desc',
    },
  ];
}

export function statusesNamed(names: string[]): EnvironmentStatus[] {
  return Object.values(EnvironmentStatus).filter((stored) => names.includes(COMPUTED_STATUS[stored]));
}

function readLabel(label: string): { key: string; value?: string } {
  const [key = '', ...value] = label.split(':');
  return value.length > 0 ? { key, value: value.join(':') } : { key };
}

/** Typed clients send 0 for a size that they do not give. */
export function bounded(size = 0): number {
  return size === 0 ? DEFAULT_PAGE : Math.min(size, LARGEST_PAGE);
}
