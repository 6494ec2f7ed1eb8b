import type { JsonObject } from '../../json.ts';
import type { KindSyntax } from '../kind-syntax.ts';
import { LIMITS } from '../limits.ts';
import type { Blueprint, GrainDefinition, OutputDefinition } from '../model.ts';
import { sharedSpecSchema } from '../shared-spec.ts';
import { tooManyGrains } from '../yaml/parse.ts';
import { isNull, type Member, toJson, type Tree } from '../yaml/tree.ts';
import { checkConventions, checkDependencies } from './check-document.ts';
import { TemplateChecker } from './check-templates.ts';
import type { Findings } from './findings.ts';
import { readAncestors } from './read-ancestors.ts';
import { readEnvironment } from './read-environment.ts';
import { type GrainDraft, readGrain } from './read-grain.ts';
import { readInput, templatesOfInput } from './read-input.ts';
import { checkInputDependencies } from './read-input-options.ts';
import { readLabels } from './read-labels.ts';
import { joinReads } from './read-placement.ts';
import { readPresentation } from './read-presentation.ts';
import { readReferences } from './read-references.ts';
import { readWorkflow } from './read-workflow.ts';
import { Section } from './section.ts';

export const SPEC_VERSIONS = ['2', '2-preview'];
export const IGNORED_ROOT_KEYS = ['layout', 'tags'];
export const IGNORED_METADATA_KEYS = ['self-service', 'estimated-ttl'];

/** As much of the blueprint as can be read. It is whole only if no error was found. */
export function readDocument(
  tree: Tree,
  kinds: ReadonlyMap<string, KindSyntax>,
  findings: Findings,
): Blueprint | undefined {
  if (isNull(tree)) {
    findings.error(tree, {
      code: 'no_grains',
      message: 'The blueprint is empty.',
      hint: 'Add a grain under "grains".',
    });
    return undefined;
  }
  const root = new Section(tree, tree, findings);
  if (tree.type !== 'map') return undefined;
  if (!checkVersion(root, findings)) return undefined;
  root.refuse(['resources', 'family']);
  root.ignore(IGNORED_ROOT_KEYS);

  const workflow = readWorkflow(root, findings);
  const inputMembers = root.section('inputs').named('input');
  const inputs = inputMembers.map((input) => readInput(input, findings));
  const drafts = readGrains(root.section('grains'), kinds, findings, workflow?.definition);
  const graph = checkDependencies(drafts, findings);
  const inputNames = new Set(inputs.map(({ name }) => name));
  const scope = workflow?.definition.scope;
  const references = readReferences(root.section('env_references'), findings);
  const referenceNames = new Set(references.map(({ name }) => name));
  const templates = new TemplateChecker(inputNames, drafts, graph, findings, referenceNames, scope);
  const placements = new TemplateChecker(
    inputNames,
    drafts,
    graph,
    findings.lenient(),
    referenceNames,
    scope,
  );
  for (const { value } of inputMembers) {
    templates.check(templatesOfInput(value), 'input');
    if (value.type === 'map') templates.check([value.members.get('overrides')?.value], 'override');
  }
  checkInputDependencies(inputMembers, inputNames, findings);
  templates.check([workflow?.timeoutNode], 'timeout');
  const grains = [...drafts.values()].map((draft) => {
    const grain = finishGrain(draft, templates, placements, findings);
    if (!draft.syntax?.readsAncestors) return grain;
    const { ancestors, reads } = readAncestors(draft, drafts, graph, placements);
    return { ...grain, spec: { ...grain.spec, ancestors }, reads: joinReads(grain.reads, reads) };
  });
  const outputs = root
    .section('outputs')
    .named('output')
    .map((output) => readOutput(output, templates, findings));
  const labels = readLabels(root.take('labels')?.value, findings, (value) =>
    templates.check([value], 'label'),
  );
  const description = root.text('description');
  const metadata = root.section('metadata');
  labels.push(...readBlueprintLabels(metadata.take('blueprint-labels')?.value, templates, findings));
  const displayName = metadata.text('display-name');
  const presentation = readPresentation(root, metadata, findings);
  metadata.ignore(IGNORED_METADATA_KEYS);
  metadata.finish();
  const kept = root.take('environment');
  const environment = readEnvironment(kept, inputs, findings);
  if (kept && workflow) {
    const message = 'A workflow runs once, so it cannot also have an "environment".';
    findings.error(kept.key, { code: 'invalid_value', message, hint: 'Keep one of the two keys.' });
  }
  root.finish();
  return {
    description,
    displayName,
    environment,
    inputs,
    outputs,
    grains: grains.map((grain) => ({ ...grain, ...templates.outputsRead(grain.name) })),
    parameters: [...new Set([...templates.parameters, ...placements.parameters])],
    labels,
    ...(references.length > 0 && { references }),
    presentation,
    workflow: workflow?.definition,
  };
}

/** Another version is another language, whose every line would give a misleading error. */
function checkVersion(root: Section, findings: Findings): boolean {
  const node = root.scalar('spec_version');
  if (!node) {
    const message = 'The file has no "spec_version", and is read as version 2.';
    findings.warn(root.place, { code: 'missing_spec_version', message, hint: 'Add "spec_version: 2".' });
  }
  if (!node || SPEC_VERSIONS.includes(node.text)) return true;
  findings.error(node, {
    code: 'unsupported_spec_version',
    message: `spec_version ${node.text} is not supported.`,
    hint:
      node.text === '1'
        ? 'Version 1 has applications and services. Rewrite them as the grains of version 2.'
        : 'Write "spec_version: 2".',
  });
  return false;
}

function readGrains(
  section: Section,
  kinds: ReadonlyMap<string, KindSyntax>,
  findings: Findings,
  workflow: Blueprint['workflow'],
): Map<string, GrainDraft> {
  const members = section.named('grain');
  if (members.length === 0) {
    findings.error(section.place, {
      code: 'no_grains',
      message: 'The blueprint has no grains.',
      hint: 'Add one under "grains".',
    });
  }
  const excess = members[LIMITS.grains];
  if (excess) findings.error(excess.key, tooManyGrains());
  return new Map(
    members
      .slice(0, LIMITS.grains)
      .map((member) => [member.key.text, readGrain(member, kinds, findings, workflow)]),
  );
}

function finishGrain(
  draft: GrainDraft,
  templates: TemplateChecker,
  placements: TemplateChecker,
  findings: Findings,
): Omit<GrainDefinition, 'requiredOutputs' | 'sensitiveOutputs'> {
  for (const node of [draft.specNode, draft.sharedNode]) checkConventions(node, draft.syntax, findings);
  return {
    name: draft.name,
    kind: draft.kind,
    dependsOn: [...draft.dependencies.keys()],
    agent: draft.agent?.text,
    ...(draft.image && { image: draft.image.text }),
    ...(draft.placement.members.size > 0 && { placement: toJson(draft.placement) as JsonObject }),
    spec: draft.spec ?? {},
    shared: draft.shared ?? sharedSpecSchema.parse({}),
    ...(draft.actions.length > 0 && { actions: draft.actions }),
    ...(draft.envLabels && { envLabels: draft.envLabels }),
    reads: joinReads(
      templates.check([draft.agent, draft.image, draft.specNode, draft.sharedNode, draft.labelsNode], draft),
      placements.check([draft.placement], draft),
    ),
    declaredOutputs: draft.declaredOutputs,
    line: findings.locate(draft.place).line,
  };
}

function readOutput(
  { key, value }: Member,
  templates: TemplateChecker,
  findings: Findings,
): OutputDefinition {
  const section = new Section(value, key, findings);
  const node = section.take('value')?.value;
  if (!node)
    findings.error(key, { code: 'missing_key', message: `The output "${key.text}" needs a "value".` });
  const sensitive = section.flag('sensitive');
  const output = {
    name: key.text,
    value: node ? toJson(node) : null,
    kind: section.text('kind'),
    quick: section.flag('quick'),
    sensitive,
    reads: templates.check([node], sensitive ? 'sensitive output' : 'output'),
  };
  section.ignore(['description']);
  section.finish();
  return output;
}

/** A list of `{key, value}` maps, or of keys. */
function readBlueprintLabels(
  node: Tree | undefined,
  templates: TemplateChecker,
  findings: Findings,
): Blueprint['labels'] {
  return (node?.type === 'list' ? node.items : []).flatMap((label) => {
    const [key, value] =
      label.type === 'map' ? ['key', 'value'].map((name) => label.members.get(name)?.value) : [label];
    if (key?.type !== 'scalar' || isNull(key)) return [];
    if (key.text.toLowerCase() === 'blocked') {
      const message = 'The label "blocked" forbids launching this blueprint.';
      findings.error(key, { code: 'blueprint_blocked', message, hint: 'Remove the label to allow it.' });
    }
    const given = value?.type === 'scalar' && !isNull(value) ? value : undefined;
    templates.check([given], 'label');
    return { key: key.text, value: given?.text ?? '' };
  });
}
