import type { Json } from '../json.ts';
import type { Piece, Rendered, RenderedEntry } from './rendered.ts';
import type { Scope, Value } from './scope.ts';
import type { Source } from './source.ts';
import type { Entry, SourceSpec } from './fields.ts';

/** Renders templates against one scope. Every method throws a `Refusal` that names the template at fault. */
export interface Renderer {
  pieces(template: string): Piece[];
  text(template: string): string;
  /** Renders every key and scalar of a YAML node. */
  node(node: Json): Rendered;
  /** The same, flattened to data and its provenance. */
  value(node: Json): Value;
  /** Later entries replace earlier ones of the same name. */
  entries(entries: Entry[]): RenderedEntry[];
  /** Splits the author's text as a shell would; a value never splits or adds a word, unless `| raw`. */
  words(template: string): Piece[][];
  source(source: SourceSpec): Source;
  /** Whether the node reads no grain that is `unknown`. */
  knows(node: Json): boolean;
  /** The sensitive texts read or produced so far, to be masked wherever they turn up. */
  secrets(): string[];
}

export declare function createRenderer(scope: Scope): Renderer;
