import { checkSchedule } from '../cron.ts';
import { parseDuration } from '../duration.ts';
import { findMissing } from '../inputs.ts';
import type { ActionDefinition } from '../model.ts';
import type { MapNode, Member } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { readInput } from './read-input.ts';
import { Section } from './section.ts';

/** Reads the keys that the actions of every kind have, and leaves the others in `spec` for the kind's schema. */
export function readActions(spec: MapNode, findings: Findings): ActionDefinition[] {
  const written = spec.members.get('actions');
  if (written?.value.type !== 'map') return [];
  const members = new Map<string, Member>();
  const actions = new Section(written.value, written.key, findings).named('action').map(({ key, value }) => {
    const section = new Section(value, key, findings);
    const action = readAction(key.text, section, findings);
    members.set(key.text, { key, value: { ...section.rest().node, path: value.path } });
    return action;
  });
  spec.members.set('actions', { ...written, value: { ...written.value, members } });
  return actions;
}

function readAction(name: string, section: Section, findings: Findings): ActionDefinition {
  section.refuseMisspelt(['schedule', 'timezone']);
  const parameters = section
    .section('parameters')
    .named('input')
    .map((member) => readInput(member, findings));
  if (parameters.some(({ type }) => type === 'file'))
    findings.error(section.place, {
      code: 'invalid_value',
      message: `The action "${name}" cannot have a parameter of type "file".`,
      hint: "Make it an input of the blueprint. An action gets its grain's workspace-directories.",
    });
  const timeout = section.scalar('timeout');
  if (timeout && !parseDuration(timeout.text)) {
    const message = '"timeout" must be an ISO 8601 duration, such as PT30M.';
    findings.error(timeout, { code: 'invalid_value', message });
  }
  const action = { name, parameters, description: section.text('description'), timeout: timeout?.text };

  const nodes = { cron: section.scalar('schedule'), timezone: section.scalar('timezone') };
  if (nodes.timezone && !nodes.cron)
    findings.error(nodes.timezone, {
      code: 'invalid_value',
      message: '"timezone" needs a "schedule" beside it.',
    });
  if (!nodes.cron) return action;
  const schedule = { cron: nodes.cron.text, timezone: nodes.timezone?.text ?? 'UTC' };
  const problem = checkSchedule(schedule);
  if (problem) {
    const { code, message, hint } = problem;
    findings.error(nodes[problem.path] ?? nodes.cron, { code, message, hint });
  }
  if (findMissing(parameters, []).length > 0) {
    findings.error(nodes.cron, {
      code: 'missing_input',
      message: `The action "${name}" runs on a schedule, so each of its parameters needs a default.`,
    });
  }
  return { ...action, schedule };
}
