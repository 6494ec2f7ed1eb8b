import type { Caller } from '../../access/people/caller.ts';
import { findMissing } from '../../blueprint/inputs.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import type { DatabaseContext, ServerContext } from '../../environments/context.ts';
import {
  type AttachmentChange,
  type AttachmentSettings,
  givenInputs,
  givenReferences,
} from '../../environments/model/attachments.ts';
import {
  attachedTo,
  changeSettings,
  cronsOf,
  giverOf,
  pickAttached,
} from '../../environments/planning/attachments.ts';
import { offerInputs } from '../../environments/planning/inputs.ts';
import type { OfferedInput } from '../../inputs/sources/offer.ts';
import type { Label } from '../../environments/planning/plan-launch.ts';
import { chooseReferences } from '../../environments/planning/references.ts';
import { requireAccepts } from '../../environments/status.ts';
import { loadAttachment, saveAttachment } from '../../environments/store/attachments.ts';
import { withEnvironment } from '../../environments/store/lock.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { startRun } from '../start-run.ts';
import { attachWorkflows, saveSchedules } from './attach.ts';
import { listOccurrences, type Occurrence } from './history.ts';
import { applySettings, findEnabler, findTargets } from './start-firing.ts';

const RECENT = 10;

const HELD: Problem = {
  code: 'held_after_restore',
  message: 'The database was restored, so the schedule does not fire.',
  hint: 'An account admin resumes all with POST /api/settings/restore/resume.',
};

export interface WorkflowRef {
  name: string;
  repository?: string;
}

/** An enabled workflow as it applies to one environment. */
export interface AttachmentView {
  workflow: EnabledWorkflow;
  settings: AttachmentSettings;
  inputs: OfferedInput[];
  crons: string[];
  nextAt?: Date;
  /** Why its triggers cannot start it. */
  problems: Problem[];
  /** Newest first. */
  recent: Occurrence[];
}

export async function listAttachments(
  context: DatabaseContext,
  space: Space,
  environmentId: string,
): Promise<AttachmentView[]> {
  // The scheduler may not have come by since the launch, or since a workflow was enabled.
  await attachWorkflows(context, { id: environmentId, spaceId: space.id });
  const views: AttachmentView[] = [];
  for (const workflow of await findAttached(context.db.prisma, space.id, environmentId))
    views.push(await viewAttachment(context, space, environmentId, workflow));
  return views;
}

async function viewAttachment(
  context: DatabaseContext,
  space: Space,
  environmentId: string,
  workflow: EnabledWorkflow,
): Promise<AttachmentView> {
  const {
    db: { prisma },
    keyring,
  } = context;
  const { key, definition, outline } = workflow;
  const settings = await loadAttachment(prisma, keyring, environmentId, key);
  const schedule = await prisma.schedule.findFirst({ where: { environmentId, grainKey: '', action: key } });
  return {
    ...{ workflow, settings, crons: cronsOf(definition, settings) },
    inputs: await offerInputs(
      prisma,
      keyring,
      space.id,
      outline.inputs,
      givenInputs(settings, outline.inputs),
    ),
    nextAt: schedule?.isHeld ? undefined : (schedule?.dueAt ?? undefined),
    problems: [
      ...(await findObstacles(context, space, workflow, settings)),
      ...(schedule?.isHeld ? [HELD] : []),
    ],
    recent: await listOccurrences(prisma, environmentId, workflow, RECENT),
  };
}

async function findObstacles(
  context: DatabaseContext,
  space: Space,
  workflow: EnabledWorkflow,
  settings: AttachmentSettings,
): Promise<Problem[]> {
  const { errors, outline, definition } = workflow;
  if (errors.length > 0 || definition.triggers.every(({ type }) => type === 'manual')) return errors;
  const declared = outline.references;
  return [
    ...findMissing(outline.inputs, Object.keys(settings.inputs)),
    ...(await problemsOf(
      chooseReferences(context, space, { declared, given: givenReferences(settings, declared) }),
    )),
    ...(await problemsOf(findEnabler(context.db.prisma, space, workflow))),
  ];
}

async function problemsOf(check: Promise<unknown>): Promise<Problem[]> {
  try {
    await check;
    return [];
  } catch (error) {
    if (error instanceof Refusal) return error.problems;
    throw error;
  }
}

export async function editAttachment(
  context: DatabaseContext,
  space: Space,
  { id, ref, change }: { id: string; ref: WorkflowRef; change: AttachmentChange },
  caller: Caller,
): Promise<AttachmentView> {
  // Only an environment with a watch loses its schedules when the space's last workflow is disabled.
  await attachWorkflows(context, { id, spaceId: space.id });
  const edited = await withEnvironment(context, id, async (locked) => {
    const { tx, keyring, environment } = locked;
    requireAccepts(environment.status, 'operated on');
    const attached = await findAttached(tx, space.id, id);
    const workflow = pickAttached(attached, ref);
    const before = await loadAttachment(tx, keyring, id, workflow.key);
    await saveAttachment(
      locked,
      workflow.key,
      await changeSettings(tx, keyring, { workflow, before, change, givenBy: giverOf(caller, space.id) }),
    );
    const { labels } = await tx.environment.findUniqueOrThrow({ where: { id }, select: { labels: true } });
    await saveSchedules(tx, keyring, [{ id, spaceId: space.id, labels: labels as Label[] }], attached);
    return workflow;
  });
  return viewAttachment(context, space, id, edited);
}

/** Runs an attached workflow by hand, as the caller, with the inputs that the environment keeps for it. Gives the runs' ids. */
export async function runAttached(
  context: ServerContext,
  space: Space,
  { environmentId, ref }: { environmentId: string; ref: WorkflowRef },
  runner: Caller,
): Promise<string[]> {
  const { db, keyring } = context;
  const workflow = pickAttached(await findAttached(db.prisma, space.id, environmentId), ref);
  const settings = await loadAttachment(db.prisma, keyring, environmentId, workflow.key);
  const { request, caller } = applySettings(workflow, settings, runner);
  const ids: string[] = [];
  for (const target of await findTargets(context, environmentId, workflow))
    ids.push((await startRun(context, space, { ...request, target }, caller)).id);
  return ids;
}

async function findAttached(queries: Queries, spaceId: number, id: string): Promise<EnabledWorkflow[]> {
  const row = await queries.environment.findUnique({
    where: { id, isWorkflow: false },
    select: { labels: true },
  });
  return row ? attachedTo(row.labels as Label[], await listEnabledWorkflows(queries, spaceId)) : [];
}
