import { findAskerRights, SPACE_ROLE } from '../../access/people/caller.ts';
import type { InputDefinition } from '../../blueprint/model.ts';
import type { Value } from '../../blueprint/scope.ts';
import type { SpaceRef } from '../../catalog/catalog.ts';
import { listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import { MASK } from '../../masking/masker.ts';
import { type AttachmentSettings, NO_SETTINGS } from '../model/attachments.ts';
import type { Actor } from '../model/events.ts';
import type { GraphNode } from '../model/graph.ts';
import { countActive } from '../store/counters.ts';
import { attachedTo, cronsOf } from './attachments.ts';
import type { Label } from './plan-launch.ts';

export type Asker = Pick<Actor, 'name' | 'isAdmin' | 'trigger'>;

type GivenValues = Record<string, Pick<Value, 'data' | 'sensitive'>>;

/** What a policy in `torque.consumption` is asked about. */
export interface PolicySubject {
  action: 'Launch' | 'Update' | 'Extend';
  /** Absent at a launch. */
  id?: string;
  name?: string;
  ownerEmail: string;
  initiatorEmail: string;
  blueprint?: { name: string; repository?: string; grains: Record<'kind' | 'name' | 'path', string>[] };
  /** Absent when nothing would end the environment. */
  durationMs?: number;
  extensionMs?: number;
  isProtected?: boolean;
  isFromFile?: boolean;
  /** For a workflow's run. */
  run?: { boundEnvironmentId?: string };
}

/** What a policy in `torque.environment` gets in addition. */
export interface PolicyValues {
  declared: InputDefinition[];
  inputs: GivenValues;
  /** They decide which workflows attach. A workflow's run has none here. */
  labels?: Label[];
  settingsOf: (workflowKey: string) => AttachmentSettings | undefined;
}

/** Torque's `input`, and `is_workflow`, `is_protected`, `owner_email` and each grain's `path` besides. */
export async function describeSubject(
  queries: Queries,
  space: SpaceRef,
  subject: PolicySubject,
  asker: Asker,
): Promise<object> {
  const { id, blueprint, ownerEmail, initiatorEmail, run } = subject;
  return {
    blueprint: blueprint && (await describeBlueprint(queries, space, blueprint)),
    timezone: 'UTC',
    // Torque's own policies tell that there is no end by `not input.duration_minutes`, which null does not satisfy.
    duration_minutes: minutesOf(subject.durationMs),
    extend_duration_minutes: minutesOf(subject.extensionMs) ?? null,
    blueprint_avg_hourly_cost: null,
    space_name: space.name,
    ...(await describeAsker(queries, space, asker)),
    owner_email: ownerEmail.toLowerCase(),
    is_git_environment: subject.isFromFile ?? false,
    is_workflow: run !== undefined,
    is_protected: subject.isProtected ?? false,
    entity_name: subject.name ?? null,
    action_identifier: { entity_type: 'Environment', entity_id: id ?? null, action_type: subject.action },
    ...(await countActive(queries, {
      ...{ spaceId: space.id, ownerEmail, initiatorEmail, exceptId: id ?? run?.boundEnvironmentId },
      ...{ blueprintName: blueprint?.name, repositoryName: blueprint?.repository },
    })),
  };
}

export async function describeValues(
  queries: Queries,
  space: SpaceRef,
  { declared, inputs, labels, settingsOf }: PolicyValues,
): Promise<object> {
  const attached = labels ? attachedTo(labels, await listEnabledWorkflows(queries, space.id)) : [];
  return {
    inputs: describeInputs(declared, inputs),
    workflows: attached.map(({ key, name, definition, outline }) => {
      const settings = settingsOf(key) ?? NO_SETTINGS;
      const crons = cronsOf(definition, settings);
      return {
        name,
        schedules: crons.length > 0 ? crons : [null],
        inputs: describeInputs(outline.inputs, settings.inputs),
      };
    }),
  };
}

/** A nested blueprint is listed, and so is each of its grains. */
export function listGrains(nodes: GraphNode[]): NonNullable<PolicySubject['blueprint']>['grains'] {
  return nodes.flatMap(({ path, nodeDefinition: { type, definition } }) =>
    type === 'entry' ? [] : { kind: definition.kind, name: definition.name, path },
  );
}

/** No secret reaches OPA, so none can come back in a reason. */
function describeInputs(declared: InputDefinition[], values: GivenValues): object[] {
  return declared.map(({ name, type, description = null, ...definition }) => {
    const given = Object.hasOwn(values, name) ? values[name] : undefined;
    const sensitive = definition.sensitive || given?.sensitive === true;
    const value = given ? (sensitive ? MASK : given.data) : null;
    return { name, type, value_v2: { value }, sensitive, description };
  });
}

async function describeBlueprint(
  queries: Queries,
  space: SpaceRef,
  { name, repository, grains }: NonNullable<PolicySubject['blueprint']>,
): Promise<object> {
  const found =
    repository === undefined
      ? null
      : await queries.repository.findUnique({
          where: { spaceId_name: { spaceId: space.id, name: repository } },
          select: { url: true, blueprints: { where: { name }, select: { modifiedAt: true } } },
        });
  const item = { blueprintName: name, repository: { spaceId: space.id, name: repository } };
  const labels = found
    ? await queries.catalogLabel.findMany({ where: { items: { some: item } }, orderBy: { name: 'asc' } })
    : [];
  return {
    ...{ name, grains, repository: repository ?? null, url: found?.url ?? null },
    labels: labels.map((label) => label.name),
    last_modified: found?.blueprints[0]?.modifiedAt.toISOString() ?? null,
  };
}

/** With the groups and roles that they have now, which for a queued update is when it starts. */
async function describeAsker(queries: Queries, space: SpaceRef, asker: Asker): Promise<object> {
  const { role, groups } = await findAskerRights(queries, space.id, asker);
  return {
    user_email: asker.name,
    groups,
    roles: {
      account_roles: [asker.isAdmin ? 'Admin' : 'Member'],
      space_roles: role ? [SPACE_ROLE[role]] : [],
    },
  };
}

function minutesOf(milliseconds: number | undefined): number | undefined {
  return milliseconds === undefined ? undefined : Math.ceil(milliseconds / 60_000);
}
