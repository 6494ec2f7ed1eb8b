import type { JsonObject } from '../../json.ts';
import type { KindSyntax } from '../kind-syntax.ts';
import type { ActionDefinition, GrainDefinition } from '../model.ts';
import { type SharedSpec, sharedSpecSchema } from '../shared-spec.ts';
import { listNames } from '../suggest.ts';
import { isTemplate } from '../template/compile.ts';
import { checkName } from '../text-checks.ts';
import type { WorkflowDefinition } from '../workflow.ts';
import type { MapNode, Member, Position, ScalarNode } from '../yaml/tree.ts';
import { checkSpec, WEIGHTY_KEYS } from './check-spec.ts';
import type { Findings } from './findings.ts';
import { readActions } from './read-actions.ts';
import { readEnvLabels } from './read-labels.ts';
import { readPlacement } from './read-placement.ts';
import { Section } from './section.ts';

/** A grain as far as it can be read without looking at the others. */
export interface GrainDraft {
  name: string;
  place: Position;
  kind: string;
  /** Absent for a kind that is unknown or unsupported. */
  syntax?: KindSyntax;
  /** Where each dependency is named. */
  dependencies: Map<string, Position>;
  agent?: ScalarNode;
  image?: ScalarNode;
  placement: MapNode;
  declaredOutputs: string[];
  actions: ActionDefinition[];
  /** The kind's own part of `spec`, and what its schema made of it. */
  specNode: MapNode;
  spec?: JsonObject;
  /** The same for the keys that all kinds share. */
  sharedNode: MapNode;
  shared?: SharedSpec;
  /** A map with just the key `env-labels`, and what it says. */
  labelsNode: MapNode;
  envLabels: GrainDefinition['envLabels'];
}

const TORQUE_KINDS = [
  'ansible',
  'terraform',
  'opentofu',
  'blueprint',
  'shell',
  'helm',
  'kubernetes',
  'cloudformation',
  'terragrunt',
  'aws-cdk',
  'argocd',
  'arm',
  'cloudshell',
];

/** Refused beside `spec` and within it, so that one in the wrong place is not lost as an unknown key. */
const UNSUPPORTED_SHARED_KEYS = ['target'];

export const FLAGS_THAT_ARE_OFF = ['auto-retry', 'built-in'];

/** Each holds something back, so with one of them mistyped more would happen than the author allowed. */
const RESTRAINING_KEYS = ['approvals', 'auto-approve', 'target-resource', 'moved-from', 'preview'];

const SHARED_KEYS = Object.keys(sharedSpecSchema.shape);

export const IGNORED_GRAIN_KEYS = ['tags'];

export const IGNORED_AGENT_KEYS = ['cloud-account', 'region', 'storage-size', 'isolated', 'use-storage'];

export function readGrain(
  { key, value }: Member,
  kinds: ReadonlyMap<string, KindSyntax>,
  findings: Findings,
  workflow: WorkflowDefinition | undefined,
): GrainDraft {
  if (key.text.includes('/')) {
    const message = `The grain name "${key.text}" holds a "/", which separates the names of nested grains.`;
    findings.error(key, { code: 'invalid_name', message });
  }
  const grain = new Section(value, key, findings);
  const spec = grain.section('spec');
  spec.respell('host', 'agent');
  spec.respell('env_vars', 'env-vars');
  spec.respell('tf-version', 'version');
  spec.respell('tf-version', 'version', grain);
  spec.respell('opentofuvars-files', 'tfvars-files');
  for (const section of [grain, spec]) section.allowOff(FLAGS_THAT_ARE_OFF);
  for (const section of [grain, spec]) spec.respell('condition', 'approvals', section);
  grain.respell('depends_on', 'depends-on');
  spec.respell('moved_from', 'moved-from');
  spec.respell('workspace_directories', 'workspace-directories');
  for (const key of ['on-destroy', 'env-labels', 'env_references', ...SHARED_KEYS, ...WEIGHTY_KEYS]) {
    for (const written of new Set([key, key.replaceAll('-', '_')])) spec.respell(written, key, grain);
  }
  for (const section of [grain, spec]) {
    section.refuse(UNSUPPORTED_SHARED_KEYS);
    section.refuseMisspelt(RESTRAINING_KEYS);
  }
  const kind = readKind(grain, kinds, findings);
  if (kind !== 'blueprint') spec.refuse(['env_references']);
  const labelsNode = spec.takeAll(['env-labels']);
  const sharedNode = spec.takeAll(SHARED_KEYS);
  const syntax = kinds.get(kind);
  if (syntax?.readsTags) spec.respell('tags', 'tags', grain);
  else for (const section of [grain, spec]) section.ignore(IGNORED_GRAIN_KEYS);
  const { permissions, ...agent } = readAgent(grain, spec, syntax?.readsPermissions ?? false, findings);
  const shared = {
    sharedNode,
    labelsNode,
    envLabels: readEnvLabels(new Section(labelsNode, key, findings).section('env-labels'), findings),
    shared: readShared(sharedNode, findings),
    dependencies: readDependencies(grain, findings),
    ...agent,
    // A nested blueprint has no runs of its own.
    image: kind === 'blueprint' ? undefined : spec.scalar('image'),
    declaredOutputs: readDeclaredOutputs(spec, findings),
  };
  grain.finish();
  const { node, knownKeys } = spec.rest();
  if (permissions) node.members.set('agent', permissions);
  return {
    name: key.text,
    place: key,
    kind,
    syntax,
    ...shared,
    actions: readActions(node, findings),
    specNode: node,
    spec: syntax && checkSpec(node, syntax, knownKeys, findings, workflow),
  };
}

function readShared(node: MapNode, findings: Findings): SharedSpec | undefined {
  const written = node.members.get('authentication')?.value;
  for (const name of written?.type === 'list' ? written.items : [written]) {
    if (name?.type === 'scalar' && name.text !== '' && !isTemplate(name.text))
      findings.mention(name, 'credential', name.text);
  }
  return checkSpec(node, { schema: sharedSpecSchema, yaml11Keys: [] }, [], findings) as
    SharedSpec | undefined;
}

function readKind(grain: Section, kinds: ReadonlyMap<string, KindSyntax>, findings: Findings): string {
  const node = grain.scalar('kind');
  if (node && kinds.has(node.text)) return node.text;
  const hint = `Supported kinds: ${listNames([...kinds.keys()])}.`;
  if (!node) {
    findings.error(grain.place, { code: 'missing_key', message: 'A grain needs a "kind".', hint });
    return '';
  }
  const kind = node.text;
  findings.error(
    node,
    TORQUE_KINDS.includes(kind)
      ? { code: 'unsupported_kind', message: `Grains of kind "${kind}" are not supported yet.`, hint }
      : {
          code: 'unknown_kind',
          message: `There is no grain kind "${kind}".`,
          hint,
          near: [kind, [...kinds.keys(), ...TORQUE_KINDS]],
        },
  );
  return kind;
}

function readDependencies(grain: Section, findings: Findings): Map<string, Position> {
  const written = grain.take('depends-on')?.value;
  const dependencies = new Map<string, Position>();
  for (const node of grain.scalars(written)) {
    const names = written?.type === 'list' ? [node.text] : node.text.split(',');
    const start = findings.within(node, node.text);
    let { offset } = start;
    for (const padded of names) {
      const name = padded.trim();
      const place = { offset: Math.min(offset + padded.indexOf(name), node.end), path: start.path };
      if (name !== '' && !dependencies.has(name)) dependencies.set(name, place);
      offset += padded.length + 1;
    }
  }
  return dependencies;
}

function readAgent(
  grain: Section,
  spec: Section,
  readsPermissions: boolean,
  findings: Findings,
): Pick<GrainDraft, 'agent' | 'placement'> & { permissions?: Member } {
  const member = spec.take('agent');
  const alone = member?.value.type === 'scalar' ? member.value : undefined;
  const agent = new Section(alone ? undefined : member?.value, member?.key ?? spec.place, findings);
  agent.respell('compute-service', 'name');
  const name = alone ?? agent.scalar('name');
  const { placement, permissions: value } = readPlacement(agent, [grain, spec], readsPermissions, findings);
  const permissions = member && value && { key: member.key, value };
  agent.ignore(IGNORED_AGENT_KEYS);
  agent.finish();
  if (!name || name.text.trim() === '') return { placement, permissions };
  if (!isTemplate(name.text)) findings.mention(name, 'agent', name.text);
  return { agent: name, placement, permissions };
}

function readDeclaredOutputs(spec: Section, findings: Findings): string[] {
  const nodes = spec.scalars(spec.take('outputs')?.value);
  for (const node of nodes) {
    const problem = checkName(node.text, 'output');
    if (problem) findings.error(node, problem);
  }
  return [...new Set(nodes.map((node) => node.text))];
}
