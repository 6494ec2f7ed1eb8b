import { decodeText } from '../../blueprint/decode.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import { parseOriginKey, pinKey } from '../../blueprint/source.ts';
import { pinOrigin } from '../../catalog/pins.ts';
import { readTreeFile } from '../../catalog/tree-index.ts';
import type { Environment, Pin, Space } from '../../db/generated/client.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import type { Amendments, KeyedNode } from '../model/graph.ts';
import type { UpdateTarget } from '../model/operations.ts';
import { openReferences, unseal } from '../model/sealed.ts';
import { loadNodes, loadPins, loadRevision, type NewRevision } from '../store/revisions.ts';
import { type BlueprintChoice, checkBlueprint, readOnce } from './check.ts';
import { homeOf } from './pin-sources.ts';

/** What an update starts from, before its inputs and its grains' amendments. */
export interface Baseline extends Pick<
  NewRevision,
  'blueprintText' | 'declarations' | 'inputs' | 'references' | 'home' | 'warnings'
> {
  /** The stored revision that has its inputs and its pins. */
  number: number;
  /** That revision's. */
  nodes: KeyedNode[];
  /** Of that revision's pins, those that still hold. */
  pins: Pin[];
  /** Present when the blueprint was read again, and so takes the place of `nodes`. */
  blueprint?: Blueprint;
}

type Target = Exclude<UpdateTarget, { type: 'revision' }>;

export async function loadBaseline(
  { db: { prisma }, keyring }: ServerContext,
  environment: Environment,
  number: number,
): Promise<Baseline> {
  const nodes = await loadNodes(prisma, keyring, environment.id, number);
  if (nodes.length === 0) {
    throw new Refusal('invalid', {
      code: 'revision_not_found',
      message: `The environment has never deployed a revision ${String(number)}.`,
      hint: 'Take the "revision" of a launch or an update in its /operations.',
    });
  }
  const revision = await loadRevision(prisma, environment.id, number);
  return {
    ...{ number, nodes, home: homeOf(environment, revision) },
    pins: await loadPins(prisma, keyring, environment.id, [number]),
    blueprintText: unseal(keyring, 'blueprintText', revision.blueprintText),
    declarations: unseal(keyring, 'declarations', revision.declarations),
    inputs: unseal(keyring, 'inputs', revision.inputs),
    references: openReferences(keyring, revision),
    warnings: JSON.parse(revision.warnings) as Problem[],
  };
}

/** Reads the blueprint again. With no target that is its stored text, whose nested blueprints may now be others. */
export async function moveBaseline(
  context: ServerContext,
  space: Space,
  { blueprintName: name }: Environment,
  current: Baseline,
  target?: Target,
): Promise<Baseline> {
  const choice = await resolveFile(context, space, current, chooseBlueprint(name, current, target));
  const { blueprint, home = current.home, ...file } = await checkBlueprint(context, space, choice);
  if (!blueprint || file.missing.length > 0) throw new Refusal('invalid', [...file.errors, ...file.missing]);

  const nodes = current.nodes.map((node) => {
    const { amendments } = node.nodeDefinition;
    const kept = amendments && target && keptAmendments(amendments, current, target);
    return kept ? { ...node, nodeDefinition: { ...node.nodeDefinition, amendments: kept } } : node;
  });
  return {
    ...{ ...current, blueprint, home, nodes, warnings: file.warnings },
    inputs: target?.type === 'file' ? {} : current.inputs,
    pins: current.pins.filter(({ key }) => !target || staysPinned(key, nodes, current, target)),
    blueprintText: decodeText(file.content),
    declarations: { inputs: blueprint.inputs, outputs: blueprint.outputs, references: blueprint.references },
  };
}

function chooseBlueprint(name: string, { home, blueprintText }: Baseline, target?: Target): BlueprintChoice {
  if (target?.type === 'file') return { name, content: Buffer.from(target.text), home: target.home };
  if (target?.type === 'source') {
    if (!home) throw mismatch('was launched from an inline blueprint, which has no branch, tag or commit');
    const { tag, commit } = target;
    // Naming a commit does not change which branch the environment tracks.
    const branch = target.branch ?? (commit !== undefined && tag === undefined ? home.branch : undefined);
    return { name, repository: home.store, branch, tag, commit };
  }
  if (target?.type === 'inline' && home)
    throw mismatch(`has its blueprint in the repository "${home.store}"`);
  if (target?.type === 'latest' && home?.branch !== undefined)
    return { name, repository: home.store, branch: home.branch };
  return { name, content: Buffer.from(target?.type === 'inline' ? target.text : blueprintText) };
}

/** An environment that came from an environment file has that file's path as its blueprint's name, and is in no catalog. */
async function resolveFile(
  { db, catalog }: ServerContext,
  space: Space,
  { blueprintText }: Baseline,
  choice: BlueprintChoice,
): Promise<BlueprintChoice> {
  if (choice.content !== undefined || !readOnce(Buffer.from(blueprintText)).blueprint?.environment)
    return choice;
  const { name, repository: store } = choice;
  const [ref] = (['commit', 'branch', 'tag'] as const).flatMap((type) =>
    choice[type] === undefined ? [] : { type, name: choice[type] },
  );
  const pin = await pinOrigin(catalog, space, { store, ref }, {});
  const content = await readTreeFile(db, pin.treeId, name, LIMITS.fileBytes);
  if (content)
    return {
      name,
      content,
      home: { store: pin.store, branch: choice.branch ?? pin.branch, commit: pin.commit },
    };
  throw new Refusal('not_found', {
    code: 'blueprint_not_found',
    message: `The repository "${pin.store}" has no "${name}" at commit ${pin.commit.slice(0, 12)}.`,
  });
}

function mismatch(cause: string): Refusal {
  return new Refusal('conflict', {
    code: 'other_blueprint',
    message: `The environment ${cause}.`,
    hint: 'An environment keeps the repository that it was launched from. Launch another.',
  });
}

/** A commit that an update gave one grain gives way when the source that it stood in for moves. */
function keptAmendments({ inputs, commits }: Amendments, current: Baseline, target: Target): Amendments {
  if (target.type === 'file') return { inputs: {}, commits: {} };
  const branchOf = (key: string): string | null | undefined =>
    current.pins.find((pin) => pin.key === key)?.branch;
  const kept = Object.entries(commits).filter(([text, updatedCommit]) => {
    const origin = parseOriginKey(text);
    if (target.type !== 'latest') return !followsHome(pinKey(origin), current);
    const tracked = branchOf(pinKey({ ...origin, updatedCommit }));
    return !tracked || tracked !== branchOf(pinKey(origin));
  });
  return { inputs, commits: Object.fromEntries(kept) };
}

function staysPinned(key: string, nodes: KeyedNode[], current: Baseline, { type }: Target): boolean {
  if (type === 'file') return false;
  if (type !== 'latest') return !followsHome(key, current);
  return nodes.some(({ nodeDefinition: { amendments } }) =>
    Object.entries(amendments?.commits ?? {}).some(
      ([text, updatedCommit]) => pinKey({ ...parseOriginKey(text), updatedCommit }) === key,
    ),
  );
}

/** Whether it is the key of the sources that name no ref, and no repository but the blueprint's own. */
function followsHome(key: string, { home }: Baseline): boolean {
  return home !== undefined && [pinKey({}), pinKey({ store: home.store })].includes(key);
}
