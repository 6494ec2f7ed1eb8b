import { checkSchedule } from '../cron.ts';
import { parseSelector, type Selector } from '../selector.ts';
import { listNames } from '../suggest.ts';
import { isTemplate } from '../template/compile.ts';
import {
  checkTimeout,
  EVENTS_THAT_NEVER_OCCUR,
  type Trigger,
  WORKFLOW_EVENTS,
  WORKFLOW_SCOPES,
  type WorkflowDefinition,
  type WorkflowEvent,
  type WorkflowScope,
} from '../workflow.ts';
import { isNull, type ScalarNode, type Tree } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

const TRIGGER_KEYS = { manual: ['groups'], cron: ['cron', 'overridable'], event: ['event'] };
const TRIGGER_TYPES = ['manual', 'cron', 'event'] as const;

export interface WorkflowDraft {
  definition: WorkflowDefinition;
  /** For its template to be checked once the inputs are known. */
  timeoutNode?: ScalarNode;
}

export function readWorkflow(root: Section, findings: Findings): WorkflowDraft | undefined {
  root.allowOff(['workflow']);
  const member = root.take('workflow');
  if (!member) return undefined;
  if (member.value.type !== 'map') {
    root.take('workflow-metadata');
    findings.cause(member.key, {
      code: 'invalid_value',
      message: '"workflow" must be a map. "workflow: true" is an older form, which is no longer read.',
      hint: 'Move the keys of "workflow-metadata", such as "scope: env", under "workflow".',
    });
    return { definition: { scope: 'env', triggers: [], resourceTypes: [] } };
  }
  const section = new Section(member.value, member.key, findings);
  const scope = readChoice(section, 'scope', WORKFLOW_SCOPES, findings) ?? 'env';
  const timeoutNode = section.scalar('timeout');
  const problem = timeoutNode && !isTemplate(timeoutNode.text) && checkTimeout(timeoutNode.text);
  if (problem) findings.error(timeoutNode, problem);
  const definition = {
    scope,
    triggers: readTriggers(section.take('triggers')?.value, scope, findings),
    selector: readSelector(section, findings),
    resourceTypes: readResourceTypes(section, scope, findings),
    timeout: timeoutNode?.text,
  };
  section.refuseMisspelt(['triggers', 'labels-selector', 'resource-types', 'timeout']);
  section.finish();
  return { definition, timeoutNode };
}

/** The section's `labels-selector`. An empty one counts as absent. */
export function readSelector(section: Section, findings: Findings): Selector | undefined {
  section.respell('labels_selector', 'labels-selector');
  const node = section.scalar('labels-selector');
  if (!node || node.text.trim() === '') return undefined;
  const selector = parseSelector(node.text);
  if (!('code' in selector)) return selector;
  findings.error(node, selector);
  return undefined;
}

function readResourceTypes(section: Section, scope: WorkflowScope, findings: Findings): string[] {
  section.respell('resource_types', 'resource-types');
  const current = section.take('resource-types');
  const older = section.take('label-selector');
  if (older && scope !== 'env_resource') {
    findings.warn(older.key, {
      code: 'older_spelling',
      message: '"label-selector" is the older name of "resource-types", and does not choose environments.',
      hint: 'To choose environments by their labels, write "labels-selector".',
    });
  }
  const types = section
    .scalars((older ?? current)?.value)
    .flatMap(({ text }) => text.split(','))
    .map((type) => type.trim())
    .filter((type) => type !== '');
  if (scope === 'env_resource' && types.length === 0) {
    findings.error(section.place, {
      code: 'missing_key',
      message: 'A workflow with the scope "env_resource" needs "resource-types".',
      hint: 'List the types that it runs on, such as "resource-types: aws_instance, aws_db_instance".',
    });
  }
  return [...new Set(types)];
}

function readTriggers(node: Tree | undefined, scope: WorkflowScope, findings: Findings): Trigger[] {
  const items = (node?.type === 'list' ? node.items : node ? [node] : []).filter((item) => !isNull(item));
  if (items.length === 0) return [{ type: 'manual', groups: [] }];
  return items.flatMap((item) => {
    const trigger = readTrigger(new Section(item, item, findings), findings);
    if (trigger && trigger.type !== 'manual' && scope === 'space') {
      findings.error(item, {
        code: 'invalid_trigger',
        message: `A workflow with the scope "space" is started only by hand, so it can have no ${trigger.type} trigger.`,
        hint: 'Remove the trigger, or write "scope: env".',
      });
    }
    return trigger ?? [];
  });
}

function readTrigger(section: Section, findings: Findings): Trigger | undefined {
  const type = readChoice(section, 'type', TRIGGER_TYPES, findings);
  if (!type) return undefined;
  const trigger = readTriggerOfType(type, section, findings);
  for (const other of TRIGGER_TYPES) {
    for (const key of TRIGGER_KEYS[other]) {
      const member = section.take(key);
      if (!member) continue;
      const message = `"${key}" belongs to a trigger of type "${other}", and this one has the type "${type}".`;
      // A stray `overridable` holds nothing back and starts nothing.
      if (key === 'overridable') findings.warn(member.key, { code: 'ignored_key', message });
      else
        findings.error(member.key, {
          code: 'invalid_trigger',
          message,
          hint: 'Give it a trigger of its own.',
        });
    }
  }
  section.refuseMisspelt(TRIGGER_KEYS[type]);
  section.finish();
  return trigger;
}

function readTriggerOfType(type: Trigger['type'], section: Section, findings: Findings): Trigger {
  switch (type) {
    case 'manual':
      return { type, groups: section.scalars(section.take('groups')?.value).map(({ text }) => text.trim()) };
    case 'cron': {
      const node = section.scalar('cron');
      const problem = node && checkSchedule({ cron: node.text, timezone: 'UTC' });
      if (!node) reportMissing(section, 'cron', 'Write it like "cron: 0 2 * * *".', findings);
      else if (problem) findings.error(node, problem);
      return { type, cron: node?.text.trim() ?? '', overridable: section.flag('overridable') };
    }
    case 'event': {
      const nodes = section.scalars(section.take('event')?.value);
      if (nodes.length === 0)
        reportMissing(section, 'event', `List some of ${listNames(WORKFLOW_EVENTS)}.`, findings);
      const events = nodes.flatMap((node) => readEvent(node, findings) ?? []);
      return { type, events: [...new Set(events)] };
    }
  }
}

function readEvent(node: ScalarNode, findings: Findings): WorkflowEvent | undefined {
  const event = findChoice(node, 'event', WORKFLOW_EVENTS, findings);
  if (event && EVENTS_THAT_NEVER_OCCUR.includes(event)) {
    findings.warn(node, {
      code: 'event_never_occurs',
      message: `Grainyard never raises the event "${event}", so it does not start this workflow.`,
      hint: 'Add a cron trigger, or a manual one.',
    });
  }
  return event;
}

function readChoice<Choice extends string>(
  section: Section,
  key: string,
  choices: readonly Choice[],
  findings: Findings,
): Choice | undefined {
  const node = section.scalar(key);
  if (!node) reportMissing(section, key, `Write one of ${listNames(choices)}.`, findings);
  return node && findChoice(node, key, choices, findings);
}

/** In any letter case. */
function findChoice<Choice extends string>(
  node: ScalarNode,
  what: string,
  choices: readonly Choice[],
  findings: Findings,
): Choice | undefined {
  const found = choices.find((choice) => choice.toLowerCase() === node.text.trim().toLowerCase());
  if (found) return found;
  findings.error(node, {
    code: 'invalid_value',
    message: `There is no ${what} "${node.text}".`,
    hint: `Write one of ${listNames(choices)}.`,
    near: [node.text, choices],
  });
  return undefined;
}

function reportMissing(section: Section, key: string, hint: string, findings: Findings): void {
  findings.error(section.place, { code: 'missing_key', message: `"${key}" is missing here.`, hint });
}
