import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useMemo } from 'react';
import { useOutletContext, useParams } from 'react-router';
import {
  type Environment,
  type EnvironmentRef,
  type Operation,
  type OperationDetail,
  type Run,
  type Schemas,
  unwrap,
} from '../../client/index.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { isOpen } from './grains.ts';
import type { UpdateStart } from './update/request.ts';

/** Waiting reasons, newer commits and the start of a queued operation have no events. */
const POLL_MS = 5000;
const APPROVALS = '/api/spaces/{space}/environments/{id}/approvals';
const LAST_DECISIONS = 5;

type Approval = Schemas['Approval'];

export interface Snapshot {
  environment: Environment;
  /** Those that are pending. */
  approvals: Approval[];
  /** The newest ones. */
  operations: Operation[];
}

/** What the environment's page gives each of its tabs. */
export interface TabContext extends Snapshot {
  openUpdate: (start: UpdateStart) => void;
}

export type Resource = Pick<
  Schemas['Resource'],
  'grain_path' | 'resource_name' | 'resource_type' | 'attributes'
>;

export function useEnvironmentRef(): EnvironmentRef {
  const { space = '', id = '' } = useParams();
  return useMemo(() => ({ space, id }), [space, id]);
}

/** Gives the address of the environment's page, or of a page under it. */
export function usePathTo(): (...parts: string[]) => string {
  const { space, id } = useEnvironmentRef();
  return (...parts) => pathTo(space, 'environments', id, ...parts);
}

export function useTabContext(): TabContext {
  return useOutletContext();
}

export function useSnapshot(path: EnvironmentRef): UseQueryResult<Snapshot> {
  return useQuery({
    queryKey: keyOf(path),
    async queryFn() {
      const [environment, { approvals }, operations] = await Promise.all([
        unwrap(api().GET('/api/spaces/{space}/environments/{id}', { params: { path } })),
        unwrap(api().GET(APPROVALS, { params: { path, query: { status: ['pending'] } } })),
        listOperations(path),
      ]);
      return { environment, approvals, operations };
    },
    refetchInterval: ({ state }) =>
      state.data?.environment.details.state.current_state === 'active' && POLL_MS,
  });
}

export function useApprovalsOf(operation: string): UseQueryResult<Approval[]> {
  const path = useEnvironmentRef();
  const params = { path, query: { operation_id: operation } };
  return useQuery({
    queryKey: [...keyOf(path), 'approvals', operation],
    queryFn: async () => (await unwrap(api().GET(APPROVALS, { params }))).approvals,
  });
}

/** Newest first. */
export function useLastDecisions(): UseQueryResult<Approval[]> {
  const path = useEnvironmentRef();
  const status: Approval['status'][] = ['approved', 'denied'];
  return useQuery({
    queryKey: [...keyOf(path), 'decisions'],
    async queryFn() {
      // The server lists the oldest first.
      const { data, response } = await api().GET(APPROVALS, {
        params: { path, query: { status, take: LAST_DECISIONS } },
      });
      const skip = Number(response.headers.get('x-total-count')) - LAST_DECISIONS;
      const last =
        skip > 0 ? await unwrap(api().GET(APPROVALS, { params: { path, query: { status, skip } } })) : data;
      return last?.approvals.toReversed() ?? [];
    },
  });
}

type RunQuery =
  | { operation_id: string }
  | { latest: true }
  | { grain: string; phase: Run['phase'][]; order: 'desc'; take: number };

export function useRuns(query: RunQuery): UseQueryResult<Run[]> {
  const path = useEnvironmentRef();
  return useQuery({
    queryKey: [...keyOf(path), 'runs', query],
    queryFn: async () =>
      (await unwrap(api().GET('/api/spaces/{space}/environments/{id}/runs', { params: { path, query } })))
        .runs,
    refetchInterval: ({ state }) => (state.data?.some(isOpen) ? POLL_MS : false),
  });
}

export function useResources(): UseQueryResult<Resource[]> {
  const path = useEnvironmentRef();
  return useQuery({
    queryKey: [...keyOf(path), 'resources'],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/environments/{id}/introspection', { params: { path } })),
  });
}

interface OperationQuery {
  kind?: Operation['kind'][];
  skip?: number;
  take?: number;
}

export function useOperations(query: OperationQuery): UseQueryResult<Operation[]> {
  const path = useEnvironmentRef();
  return useQuery({
    queryKey: [...keyOf(path), 'operations', query],
    queryFn: () => listOperations(path, query),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.some(isOpen) ? POLL_MS : false),
  });
}

export function useOperation(operation: string | undefined): UseQueryResult<OperationDetail> {
  const path = useEnvironmentRef();
  return useQuery({
    queryKey: [...keyOf(path), 'operation', operation],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/environments/{id}/operations/{operation}', {
          params: { path: { ...path, operation: operation ?? '' } },
        }),
      ),
    enabled: operation !== undefined,
    refetchInterval: ({ state }) => (state.data && isOpen(state.data) ? POLL_MS : false),
  });
}

/** Every query whose key starts with this is read again after the environment's events. */
export function keyOf({ space, id }: EnvironmentRef): string[] {
  return ['environment', space, id];
}

async function listOperations(path: EnvironmentRef, query?: OperationQuery): Promise<Operation[]> {
  const params = { path, query };
  return (await unwrap(api().GET('/api/spaces/{space}/environments/{id}/operations', { params }))).operations;
}
