import type { Json, JsonObject } from '../json.ts';
import type { Problem } from '../problem.ts';
import type { Entry, SourceSpec } from './fields.ts';
import { jsonOf, textOf, type Piece, type Rendered, type RenderedEntry } from './rendered.ts';
import type { Scope, Value } from './scope.ts';
import type { Source } from './source.ts';
import { createBudget, Evaluator, type Segment } from './template/evaluate.ts';
import type { UnknownRead } from './template/provenance.ts';
import { overrideEntries, renderEntries } from './template/render-entries.ts';
import { knowsNode, NodeRendering } from './template/render-node.ts';
import { renderSource } from './template/render-source.ts';
import { splitWords } from './template/words.ts';
import { WorkBudget } from './work-budget.ts';

/** Renders templates against one scope. Every method throws a `Refusal` that names the template at fault. */
export interface Renderer {
  pieces(template: string): Piece[];
  /** The pieces, each with whether its quotes and spaces are syntax. */
  segments(template: string): Segment[];
  text(template: string): string;
  /** Renders every key and scalar of a YAML node. */
  node(node: Json): Rendered;
  /** The same, flattened to data and its provenance. */
  value(node: Json): Value;
  /** Later entries replace earlier ones of the same name. */
  entries(entries: Entry[]): RenderedEntry[];
  /** The same for a grain's `inputs`, which an update may have replaced or added to. */
  inputs(entries: Entry[]): RenderedEntry[];
  /** Splits the author's text as a shell would; a value never splits or adds a word, unless `| raw`. */
  words(template: string): Piece[][];
  source(source: SourceSpec): Source;
  /** Whether the node reads no grain that is `unknown`. */
  knows(node: Json): boolean;
  /** What was asked for so far and is not known yet. */
  unknownReads(): UnknownRead[];
  /** The sensitive texts read or produced so far, to be masked wherever they turn up. */
  secrets(): string[];
  /** What its work counts against. */
  work: WorkBudget;
  /** One for each skipped grain whose outputs were read so far. */
  warnings(): Problem[];
}

export function createRenderer(
  scope: Scope,
  updatedInputs: JsonObject = {},
  work = new WorkBudget(),
): Renderer {
  const evaluator = new Evaluator(scope, work);
  const renderer: Renderer = {
    pieces: (template) => new NodeRendering(evaluator).pieces(template),
    segments: (template) => evaluator.evaluate(template, createBudget()).segments,
    text: (template) => textOf(renderer.pieces(template)),
    node: (node) => new NodeRendering(evaluator).node(node),
    value(node) {
      const rendering = new NodeRendering(evaluator);
      const data = jsonOf(rendering.node(node));
      const { supplied, sensitive, fromMember } = rendering;
      return { data, supplied, sensitive, ...(fromMember && { fromMember }) };
    },
    entries: (entries) => renderEntries(entries, evaluator),
    inputs: (entries) => overrideEntries(renderer.entries(entries), updatedInputs, evaluator),
    words: (template) => splitWords(evaluator.evaluate(template, createBudget()).segments, template),
    source: (source) => renderSource(source, renderer, evaluator.secrets),
    knows: (node) => knowsNode(node, evaluator),
    unknownReads: () => evaluator.unknownReads,
    secrets: () => [...evaluator.secrets].filter((secret) => secret !== ''),
    work,
    warnings: () =>
      [...evaluator.variables.skippedGrainsRead].map((name) => ({
        code: 'skipped_output',
        message: `The grain "${name}" was skipped, so its outputs read as empty.`,
      })),
  };
  return renderer;
}
