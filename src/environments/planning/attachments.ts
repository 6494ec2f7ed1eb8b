import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { checkSchedule } from '../../blueprint/cron.ts';
import { findUnknown, invalidInput, isLeftOut } from '../../blueprint/inputs.ts';
import { matchesSelector } from '../../blueprint/selector.ts';
import { didYouMean, listNames } from '../../blueprint/suggest.ts';
import type { WorkflowDefinition } from '../../blueprint/workflow.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import {
  type AttachmentChange,
  type AttachmentRequest,
  type AttachmentSettings,
  givenInputs,
  type Giver,
  NO_SETTINGS,
} from '../model/attachments.ts';
import { checkInputs, describeInputs } from './inputs.ts';
import { undeclared } from './references.ts';

type Labels = Parameters<typeof matchesSelector>[1];

export interface PlannedAttachments {
  /** By the workflow's key. */
  settings: Map<string, AttachmentSettings>;
  warnings: Problem[];
}

/** Checks what a launch asks of the workflows that will attach to its environment. A run has no `labels` here, and gets none. */
export async function planAttachments(
  { db: { prisma }, keyring }: DatabaseContext,
  spaceId: number,
  {
    requests = [],
    labels,
    isFromMember,
  }: { requests?: AttachmentRequest[]; labels?: Labels; isFromMember: boolean },
  caller: Caller,
): Promise<PlannedAttachments> {
  const planned: PlannedAttachments = { settings: new Map(), warnings: [] };
  if (requests.length === 0) return planned;
  const attached = labels ? attachedTo(labels, await listEnabledWorkflows(prisma, spaceId)) : [];
  const givenBy = isFromMember ? 'member' : giverOf(caller, spaceId);
  for (const request of requests) {
    const { name, path } = request;
    if (request.isOptional && !attached.some((workflow) => workflow.name === name)) {
      planned.warnings.push({ ...notAttached(name, attached), path });
      continue;
    }
    try {
      const workflow = pickAttached(attached, request);
      const before = planned.settings.get(workflow.key) ?? NO_SETTINGS;
      const settings = await changeSettings(prisma, keyring, { workflow, before, change: request, givenBy });
      planned.settings.set(workflow.key, settings);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(
        'invalid',
        error.problems.map((problem) => ({
          ...problem,
          path,
          message: `Workflow "${name}": ${problem.message}`,
        })),
      );
    }
  }
  return planned;
}

export function attachedTo(labels: Labels, enabled: EnabledWorkflow[]): EnabledWorkflow[] {
  return enabled.filter(({ definition }) => matchesSelector(definition.selector, labels));
}

export function pickAttached(
  attached: EnabledWorkflow[],
  { name, repository }: { name: string; repository?: string },
): EnabledWorkflow {
  const found = attached.filter(
    (each) => each.name === name && each.repository === (repository ?? each.repository),
  );
  if (!found[0]) throw new Refusal('not_found', notAttached(name, attached));
  if (found.length === 1) return found[0];
  throw new Refusal('conflict', {
    code: 'ambiguous_workflow',
    message: `The repositories ${listNames(found.map((each) => each.repository))} each have a workflow "${name}".`,
    hint: 'Name the repository too.',
  });
}

function notAttached(name: string, attached: EnabledWorkflow[]): Problem {
  const names = attached.map((workflow) => workflow.name);
  return {
    code: 'workflow_not_attached',
    message: `No workflow "${name}" attaches to this environment.`,
    hint:
      didYouMean(name, names) ??
      "It must be enabled in the space, and its selector must match the environment's labels.",
  };
}

/** The crons that apply to one environment. */
export function cronsOf(definition: WorkflowDefinition, { crons, isEnabled }: AttachmentSettings): string[] {
  const { fixed, overridable } = declaredCrons(definition);
  // A push may have taken back the leave to override.
  const chosen = overridable.length > 0 && crons.length > 0 ? crons : overridable;
  return [...new Set([...fixed, ...(isEnabled ? chosen : [])])];
}

export function declaredCrons({ triggers }: WorkflowDefinition): Record<'fixed' | 'overridable', string[]> {
  const crons = triggers.filter((trigger) => trigger.type === 'cron');
  return {
    fixed: crons.flatMap(({ cron, overridable }) => (overridable ? [] : cron)),
    overridable: crons.flatMap(({ cron, overridable }) => (overridable ? cron : [])),
  };
}

export function giverOf(caller: Caller, spaceId: number): Giver {
  return caller.isAdmin ? 'admin' : may(caller, 'developer', { spaceId }) ? 'developer' : 'member';
}

interface Edit {
  workflow: EnabledWorkflow;
  before: AttachmentSettings;
  change: AttachmentChange;
  givenBy: Giver;
}

/** Inputs may stay missing, since whoever launches an environment may not know them. Wrong ones are refused. */
export async function changeSettings(
  queries: Queries,
  keyring: Keyring,
  edit: Edit,
): Promise<AttachmentSettings> {
  const { workflow, before, change } = edit;
  const { isEnabled = before.isEnabled, references = before.references } = change;
  const declared = workflow.outline.references?.map(({ name }) => name) ?? [];
  const unknown = Object.keys(change.references ?? {}).filter((name) => !declared.includes(name));
  if (unknown.length > 0)
    throw new Refusal(
      'invalid',
      unknown.map((name) => undeclared(name, declared)),
    );
  if (change.isEnabled === false) requireSwitchable(workflow.definition);
  const crons = change.crons ? checkCrons(workflow.definition, change.crons) : before.crons;
  const inputs = change.inputs ? await changeInputs(queries, keyring, edit) : before.inputs;
  return { inputs, references, crons, isEnabled };
}

function requireSwitchable(definition: WorkflowDefinition): void {
  const isAutomatic = definition.triggers.some(({ type }) => type !== 'manual');
  if (isAutomatic && declaredCrons(definition).overridable.length === 0) throw notOverridable('switched off');
}

function checkCrons(definition: WorkflowDefinition, given: string[]): string[] {
  const { fixed, overridable } = declaredCrons(definition);
  // A form sends back the crons that it did not change, and those go on following the file.
  const crons = [...new Set(given.map((cron) => cron.trim().replace(/\s+/g, ' ')))].filter(
    (cron) => !fixed.includes(cron),
  );
  if (crons.length === 0 || crons.join('\n') === overridable.join('\n')) return [];
  if (overridable.length === 0) throw notOverridable('changed');
  const problems = crons.flatMap((cron) => checkSchedule({ cron, timezone: 'UTC' }) ?? []);
  if (problems.length > 0) throw new Refusal('invalid', problems);
  return crons;
}

function notOverridable(action: string): Refusal {
  return new Refusal('invalid', {
    code: 'not_overridable',
    message: `The workflow has no overridable cron, so its triggers cannot be ${action} for one environment.`,
    hint: 'Its author can allow that with "overridable: true" on a cron trigger.',
  });
}

async function changeInputs(
  queries: Queries,
  keyring: Keyring,
  { workflow: { spaceId, outline }, before, change, givenBy }: Edit,
): Promise<AttachmentSettings['inputs']> {
  const changed = { ...change.inputs };
  for (const input of outline.inputs) {
    const value = Object.hasOwn(changed, input.name) ? changed[input.name] : undefined;
    if (value !== undefined && isLeftOut(input, value, change.hasExactInputs)) changed[input.name] = null;
  }
  const all = { ...givenInputs(before, outline.inputs), ...changed };
  const problems = [
    ...findUnknown(outline.inputs, Object.keys(changed), 'workflow'),
    ...outline.inputs
      .filter(({ name, type }) => type === 'file' && Object.hasOwn(changed, name) && changed[name])
      .map((input) =>
        invalidInput(
          input,
          'takes files, which cannot be saved',
          'Give the files when you run the workflow.',
        ),
      ),
  ];
  if (problems.length > 0) throw new Refusal('invalid', problems);
  await checkInputs(queries, keyring, spaceId, outline.inputs, all, { isExact: () => true }).catch(
    (error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const wrong = error.problems.filter(({ code }) => code !== 'missing_input');
      if (wrong.length > 0) throw new Refusal('invalid', wrong);
    },
  );

  const described = await describeInputs(queries, keyring, spaceId, outline.inputs, all);
  return Object.fromEntries(
    described.flatMap(({ name, sensitive }): [string, AttachmentSettings['inputs'][string]][] => {
      if (!Object.hasOwn(all, name)) return [];
      const kept = Object.hasOwn(changed, name) ? undefined : before.inputs[name];
      const data = all[name] ?? null;
      return data === null ? [] : [[name, kept ?? { data, sensitive, givenBy }]];
    }),
  );
}
