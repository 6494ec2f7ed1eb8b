import { DEFAULT_AGENT } from '../../agents/routing.ts';
import { secondsOf } from '../../blueprint/duration.ts';
import type { SourceSpec } from '../../blueprint/fields.ts';
import { type RenderedEntry, stringOf } from '../../blueprint/rendered.ts';
import { createRenderer, type Renderer } from '../../blueprint/renderer.ts';
import type { Scope } from '../../blueprint/scope.ts';
import { type Origin, originKey, type Source } from '../../blueprint/source.ts';
import { isOfUploads, renderMount } from '../../blueprint/uploads.ts';
import type { WorkBudget } from '../../blueprint/work-budget.ts';
import { executedKind } from '../../grains/kinds.ts';
import type { ActionCall, Phase } from '../../grains/sdk/kind.ts';
import { MASK } from '../../masking/masker.ts';
import { type RunSpec } from '../../protocol/api.ts';
import type { NodeDefinition } from '../model/graph.ts';
import type { MaskedInputs } from '../model/sealed.ts';

export interface PreparedRun {
  /** Undefined while it depends on a grain that has yet to deploy. */
  agent: string | undefined;
  review: boolean;
  spec: RunSpec;
  shown: MaskedInputs;
}

/**
 * Renders one phase of a grain, or one of its actions. Pure. Undefined when the phase has nothing to do; throws a
 * `Refusal` when it cannot be done.
 */
export function prepareRun(
  { definition }: NodeDefinition,
  work: Phase | ActionCall,
  render: Renderer,
): PreparedRun | undefined {
  const { spec } = definition;
  const kind = executedKind(definition.kind);
  const isAction = typeof work === 'object';
  const prepared = isAction ? kind.actions?.prepare(spec, work, render) : kind.prepare(spec, work, render);
  if (!prepared) return undefined;

  const isKnown = (source: SourceSpec): boolean => render.knows({ ...source });
  const known = (sources: SourceSpec[] = []): Source[] =>
    sources.filter(isKnown).map((source) => render.source(source));
  const folders = definition.shared['workspace-directories'].filter(({ source }) => isKnown(source));
  const uploads = folders.filter(isOfUploads).map((folder) => renderMount(folder, render));
  const directories = folders
    .filter((folder) => !isOfUploads(folder))
    .map(({ name, source }) => ({ name, source: render.source(source) }));
  const credentials = credentialsOf({ definition }, render);
  const own = known(isAction ? kind.actions?.sources(spec, work.name) : kind.sources(spec, work));
  const sources = [...own, ...directories.map(({ source }) => source)];
  // The sources of teardown and of actions are pinned as early as they are known, while their repository is still there.
  const later =
    work === 'deploy'
      ? known([
          ...kind.sources(spec, 'destroy'),
          ...((definition.actions && kind.actions?.sources(spec)) ?? []),
        ])
      : [];
  const action = isAction ? definition.actions?.find(({ name }) => name === work.name) : undefined;
  const timeout = action?.timeout ?? definition.shared.timeout;

  return {
    agent: agentOf({ definition }, render),
    review: work === 'deploy' && prepared.review === true,
    spec: {
      version: 1,
      kind: definition.kind,
      job: prepared.job,
      sources: [...sources, ...later],
      directories,
      ...(uploads.length > 0 && { uploads }),
      credentials,
      secrets: render.secrets(),
      timeoutSeconds: timeout === undefined ? undefined : secondsOf(timeout),
    },
    shown: show(prepared.inputs, sources, render),
  };
}

/** Undefined while its template reads an output that is not there yet. */
function agentOf({ definition }: Pick<NodeDefinition, 'definition'>, render: Renderer): string | undefined {
  const { agent = DEFAULT_AGENT } = definition;
  return render.knows(agent) ? render.text(agent).trim() || DEFAULT_AGENT : undefined;
}

export function credentialsOf(
  { definition }: Pick<NodeDefinition, 'definition'>,
  render: Renderer,
): string[] {
  return definition.shared.authentication
    .filter((name) => render.knows(name))
    .map((name) => render.text(name).trim())
    .filter((name) => name !== '');
}

export function show(inputs: RenderedEntry[], sources: Source[], render: Renderer): MaskedInputs {
  return {
    sources,
    secrets: secretsAmong(sources, render.secrets()),
    inputs: inputs.map(({ name, value, sensitive }) => ({
      name,
      value: sensitive ? MASK : stringOf(value),
      sensitive,
    })),
  };
}

export function secretsAmong(sources: Source[], secrets: string[]): string[] {
  const texts = sources.flatMap(({ path, store, url, ref, refAndPath }) => [
    path,
    store,
    url,
    ref?.name,
    refAndPath,
  ]);
  return [...new Set(secrets)].filter((secret) => texts.some((text) => text?.includes(secret.trim())));
}

/** Renders a grain's templates, with what nesting and updates make of them. */
export function rendererFor(
  { home, amendments }: Pick<NodeDefinition, 'home' | 'amendments'>,
  scope: Scope,
  work?: WorkBudget,
): Renderer {
  const render = createRenderer(scope, amendments?.inputs, work);
  return {
    ...render,
    source(spec) {
      const source = atHome(render.source(spec), home);
      const commit = amendments?.commits[originKey(source)];
      return commit === undefined ? source : { ...source, updatedCommit: commit };
    },
  };
}

/** In a nested blueprint, a source that names no repository means the one that the nested blueprint came from. */
function atHome(source: Source, home: Origin | undefined): Source {
  const isHome = source.url === undefined && (source.store === undefined || source.store === home?.store);
  return home && isHome ? { ...home, ...source } : source;
}
