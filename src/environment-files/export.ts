import { type Document, isMap, isScalar, parseDocument, visit } from 'yaml';
import type { Value } from '../blueprint/scope.ts';
import type { Environment } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { GraphNode } from '../environments/model/graph.ts';
import type { References } from '../environments/model/references.ts';
import { openReferences, unseal } from '../environments/model/sealed.ts';
import { type EnvironmentTag, givenTags } from '../environments/model/tags.ts';
import { secretsIn } from '../environments/model/values.ts';
import type { Label } from '../environments/planning/plan-launch.ts';
import { PUBLISHED_LABEL } from '../environments/store/labels.ts';
import { loadNodes, loadRevision } from '../environments/store/revisions.ts';
import { stringifyJson } from '../json-text.ts';
import { mapOf } from '../json.ts';
import { createMasker, MASK } from '../masking/masker.ts';

const LOGIN_IN_URL = /(https?:\/\/)[^\s/@{}]+@/g;
const AMENDED = ' Updates gave these to single grains. Add them below, or this file deploys something else:';

/** An environment file for the environment as it is: its blueprint, with its inputs as the defaults, and no secret. */
export async function exportEnvironment(
  { db: { prisma }, keyring }: DatabaseContext,
  id: string,
): Promise<{ text: string; isInline: boolean }> {
  const environment = await prisma.environment.findUniqueOrThrow({ where: { id } });
  const revision = await loadRevision(prisma, id, environment.revision);
  const inputs = unseal(keyring, 'inputs', revision.inputs);
  const references = openReferences(keyring, revision);
  const document = parseDocument(unseal(keyring, 'blueprintText', revision.blueprintText), {
    uniqueKeys: false,
  });

  const sensitiveDefaults = unseal(keyring, 'declarations', revision.declarations).inputs.flatMap(
    ({ name, default: data }): [string, Value][] =>
      inputs[name]?.sensitive && data !== undefined
        ? [[name, { data, sensitive: true, supplied: false }]]
        : [],
  );
  const masker = createMasker([
    ...secretsIn({ inputs, params: Object.fromEntries(sensitiveDefaults) }),
    ...(environment.secrets === null ? [] : unseal(keyring, 'secrets', environment.secrets)),
  ]);

  const declared = document.get('inputs');
  for (const pair of isMap(declared) ? declared.items : []) {
    const value = inputs[String(isScalar(pair.key) ? pair.key.value : pair.key)];
    if (!value || !(value.supplied || value.sensitive)) continue;
    // An input may be an alias, or have no keys. A merge keeps what it stands for.
    const input = isMap(pair.value) ? pair.value : document.createNode({});
    if (input !== pair.value && !isScalar(pair.value) && pair.value) input.set('<<', pair.value);
    pair.value = input;
    if (value.sensitive) input.delete('default');
    else input.set('default', asDefault(value));
  }
  // Without a branch, the environment was pinned to a commit or a tag.
  const { blueprintBranch, blueprintCommit } = revision;
  const pinned = blueprintBranch === null &&
    blueprintCommit !== null && { blueprint_commit: blueprintCommit };
  const settings = { ...settingsOf(environment, references), ...keptSettings(document), ...pinned };
  document.set('environment', document.createNode(settings));
  const notes = (await loadNodes(prisma, keyring, id, environment.revision)).flatMap(noteAmendments);
  if (notes.length > 0)
    document.commentBefore = [AMENDED, ...notes, document.commentBefore ?? []].flat().join('\n');

  const hide = (text: string): string => masker.text(text).replace(LOGIN_IN_URL, `$1${MASK}@`);
  visit(document, {
    Scalar(key, node) {
      const text = String(node.value);
      if (key !== 'key' && hide(text) !== text) node.value = hide(text);
    },
  });
  // Comments are masked only here.
  return { text: hide(document.toString({ lineWidth: 0 })), isInline: environment.repositoryName === null };
}

/** What the environment's own file says, if it has one, and the environment does not record. */
function keptSettings(document: Document): object {
  return Object.fromEntries(
    ['duration', 'auto_approve', 'spaces'].map((key) => [key, document.getIn(['environment', key], true)]),
  );
}

/** These are not written into the grain: it may lie in a nested blueprint, and nothing marks its inputs as sensitive. */
function noteAmendments({ path, nodeDefinition: { amendments } }: GraphNode): string[] {
  return [
    ...Object.values(amendments?.commits ?? {}).map((commit) => ` - ${path}: the commit ${commit}`),
    ...Object.keys(amendments?.inputs ?? {}).map((name) => ` - ${path}: the input ${name}`),
  ];
}

/** What a user supplied stays text, although a default counts as the author's. */
function asDefault({ data }: Value): unknown {
  const json = stringifyJson(data);
  const node = parseDocument(json, { intAsBigInt: true }).contents;
  if (node && /\{[{%#]/.test(json)) node.tag = '!unsafe';
  return node;
}

function settingsOf(environment: Environment, references: References): object {
  const { name, ownerEmail, description, endedAt, collaborators, viewers, allSpaceMembers } = environment;
  const labels = (environment.labels as Label[]).filter(({ key }) => key !== PUBLISHED_LABEL.key);
  const tags = givenTags(environment.tags as EnvironmentTag[]);
  const used = Object.entries(references).map(([reference, { id }]): [string, string] => [reference, id]);
  const isShared = collaborators.length + viewers.length > 0 || allSpaceMembers;
  return {
    environment_name: name,
    owner_email: ownerEmail,
    state: endedAt ? 'inactive' : 'active',
    ...(description !== null && { description }),
    ...(labels.length > 0 && { labels: mapOf(labels.map(({ key, value }) => [key, value || null])) }),
    ...(tags.length > 0 && { tags: mapOf(tags.map((tag) => [tag.name, tag.value])) }),
    ...(used.length > 0 && { env_references_values: mapOf(used) }),
    ...(isShared && {
      collaborators: {
        collaborators_emails: collaborators,
        ...(viewers.length > 0 && { read_only_emails: viewers }),
        all_space_members: allSpaceMembers,
      },
    }),
  };
}
