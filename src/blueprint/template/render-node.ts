import { entriesOf, isJsonObject, type Json } from '../../json.ts';
import type { Piece, Rendered } from '../rendered.ts';
import { unsafeTextOf, VAULT_KEY } from '../yaml/tree.ts';
import { createBudget, type Evaluation, type Evaluator } from './evaluate.ts';

/** Renders YAML nodes on one budget, and notes the origin of what went into them. */
export class NodeRendering {
  supplied = false;
  sensitive = false;
  fromMember?: true;

  constructor(
    private readonly evaluator: Evaluator,
    private readonly budget = createBudget(),
  ) {}

  node(node: Json): Rendered {
    if (typeof node === 'string') {
      const evaluation = this.evaluate(node);
      const { whole } = evaluation;
      if (!whole || typeof whole.data === 'string') return { type: 'text', pieces: piecesOf(evaluation) };
      return { type: 'data', data: whole.data, supplied: whole.supplied };
    }
    const text = unsafeTextOf(node);
    if (text !== undefined) {
      this.supplied = true;
      return { type: 'text', pieces: [{ origin: 'supplied', text, expression: '!unsafe', raw: false }] };
    }
    if (Array.isArray(node)) return { type: 'list', items: node.map((item) => this.node(item)) };
    if (!isJsonObject(node) || isVaultData(node)) return { type: 'data', data: node, supplied: false };
    const entries = entriesOf(node).map(([key, value, isInteger]) => ({
      key: this.pieces(key),
      value: this.node(value),
      ...(isInteger && { isInteger }),
    }));
    return { type: 'map', entries };
  }

  pieces(template: string): Piece[] {
    return piecesOf(this.evaluate(template));
  }

  private evaluate(template: string): Evaluation {
    const evaluation = this.evaluator.evaluate(template, this.budget);
    this.supplied ||= evaluation.segments.some(({ piece }) => piece.origin === 'supplied');
    this.sensitive ||= evaluation.sensitive;
    if (evaluation.segments.some(({ fromMember }) => fromMember)) this.fromMember = true;
    return evaluation;
  }
}

export function knowsNode(node: Json, evaluator: Evaluator): boolean {
  if (typeof node === 'string') return evaluator.knows(node);
  if (Array.isArray(node)) return node.every((item) => knowsNode(item, evaluator));
  if (!isJsonObject(node) || isVaultData(node) || unsafeTextOf(node) !== undefined) return true;
  return Object.entries(node).every(([key, value]) => evaluator.knows(key) && knowsNode(value, evaluator));
}

function isVaultData(node: object): boolean {
  return Object.hasOwn(node, VAULT_KEY) && Object.keys(node).length === 1;
}

/** Neighbouring stretches of the author's text are joined. */
function piecesOf({ segments }: Evaluation): Piece[] {
  const pieces: Piece[] = [];
  for (const { piece } of segments) {
    const last = pieces.at(-1);
    if (last?.origin === 'author' && piece.origin === 'author') last.text += piece.text;
    else pieces.push({ ...piece });
  }
  return pieces;
}
