import { parseDuration } from '../duration.ts';
import { findMissing } from '../inputs.ts';
import type { EnvironmentSettings, InputDefinition } from '../model.ts';
import { isTemplate } from '../template/compile.ts';
import type { Member, ScalarNode } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

const LONGEST_NAME = 200;
const LONGEST_VALUE = 1000;
const LONGEST_DESCRIPTION = 10_000;
const MOST_ITEMS = 200;

/** The root `environment` map, which makes a blueprint an environment file. Its values are plain text. */
export function readEnvironment(
  member: Member | undefined,
  inputs: InputDefinition[],
  findings: Findings,
): EnvironmentSettings | undefined {
  if (!member) return undefined;
  const section = new Section(member.value, member.key, findings);
  const required = (key: string): ScalarNode | undefined => {
    const node = section.scalar(key);
    if (!node) findings.error(member.key, { code: 'missing_key', message: `"environment" needs "${key}".` });
    return node;
  };
  const people = section.section('collaborators');
  const description = section.scalar('description');
  const references = readMap(section.section('env_references_values'), 'reference', findings);
  const settings: EnvironmentSettings = {
    name: readName(required('environment_name'), findings),
    isActive: readState(required('state'), findings),
    ownerEmail: readName(required('owner_email'), findings).toLowerCase(),
    description: description && readText(description, LONGEST_DESCRIPTION, findings),
    spaces: readNames(section, 'spaces', findings),
    tags: readMap(section.section('tags'), 'tag', findings),
    labels: readMap(section.section('labels'), 'label', findings),
    references: Object.fromEntries(references.map(({ key, value }) => [key, value])),
    collaborators: readNames(people, 'collaborators_emails', findings),
    collaboratorGroups: readNames(people, 'collaborators_groups', findings),
    viewers: readNames(people, 'read_only_emails', findings),
    viewerGroups: readNames(people, 'read_only_groups', findings),
    allSpaceMembers: people.flag('all_space_members'),
    duration: readDuration(section.scalar('duration'), findings),
    approvesRemoval: section.flag('auto_approve'),
    commit: readCommit(section.scalar('blueprint_commit'), findings),
  };
  people.finish();
  section.refuseMisspelt(['spaces', 'duration', 'blueprint_commit']);
  section.finish();
  const hint = 'Nobody is asked for the inputs of an environment file. Give it a "default".';
  if (settings.isActive)
    for (const problem of findMissing(inputs, [])) findings.error(member.key, { ...problem, hint });
  return settings;
}

function readState(node: ScalarNode | undefined, findings: Findings): boolean {
  const state = node?.text.toLowerCase();
  if (node && state !== 'active' && state !== 'inactive') reject(node, '"active" or "inactive"', findings);
  return state === 'active';
}

/** Torque also takes `4h` and `120m`. */
function readDuration(node: ScalarNode | undefined, findings: Findings): string | undefined {
  if (!node) return undefined;
  const duration = node.text
    .trim()
    .toUpperCase()
    .replace(/^\d+[HM]$/, 'PT$&');
  if (!parseDuration(duration)) reject(node, 'a duration such as 4h, 120m or P1DT12H', findings);
  return duration;
}

function readCommit(node: ScalarNode | undefined, findings: Findings): string | undefined {
  if (node && !/^[\da-f]{7,64}$/i.test(node.text)) reject(node, "a commit's id", findings);
  return node?.text.toLowerCase();
}

function readNames(section: Section, key: string, findings: Findings): string[] {
  const nodes = section.scalars(section.take(key)?.value);
  checkCount(nodes, findings);
  return nodes.map((node) => readName(node, findings));
}

function readMap(section: Section, what: string, findings: Findings): EnvironmentSettings['labels'] {
  const keys = section.named(what).map(({ key }) => key);
  checkCount(keys, findings);
  return keys.map((key) => {
    const value = section.scalar(key.text);
    return { key: readName(key, findings), value: value ? readText(value, LONGEST_VALUE, findings) : '' };
  });
}

function readName(node: ScalarNode | undefined, findings: Findings): string {
  if (!node) return '';
  const name = readText(node, LONGEST_NAME, findings).trim();
  if (name === '' || /\p{Cc}/u.test(name)) reject(node, 'one line of text', findings);
  return name;
}

function readText(node: ScalarNode, longest: number, findings: Findings): string {
  const { text } = node;
  if (text.length > longest) reject(node, `at most ${String(longest)} characters long`, findings);
  else if (text.includes('\0') || !text.isWellFormed()) reject(node, 'valid Unicode without NUL', findings);
  else if (isTemplate(text)) reject(node, 'plain text, and no template', findings);
  return text;
}

function checkCount(nodes: ScalarNode[], findings: Findings): void {
  const excess = nodes[MOST_ITEMS];
  if (excess) reject(excess, `among at most ${String(MOST_ITEMS)} items`, findings);
}

function reject(node: ScalarNode, expected: string, findings: Findings): void {
  findings.error(node, { code: 'invalid_value', message: `"${node.path}" must be ${expected}.` });
}
