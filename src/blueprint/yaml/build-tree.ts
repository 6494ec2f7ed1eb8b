import { type Alias, isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import type { Problem } from '../../problem.ts';
import { formatCount, LIMITS } from '../limits.ts';
import type { Findings } from '../reading/findings.ts';
import { isStorable } from '../text-checks.ts';
import {
  childPath,
  isTagged,
  type MapNode,
  type Member,
  numberIn,
  type Position,
  replaceNodes,
  type ScalarNode,
  type Tree,
  UNSAFE_KEY,
  VAULT_KEY,
} from './tree.ts';

const KNOWN_TAG = /^(?:!|!vault|!unsafe|tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq))$/;

/** Undefined when an alias cannot be expanded. */
export function buildTree(root: ParsedNode | null, text: string, findings: Findings): Tree | undefined {
  const builder = new TreeBuilder(text, findings);
  const tree = builder.build(root, { offset: 0, path: '' }, 0);
  return builder.failed ? undefined : tree;
}

class TreeBuilder {
  failed = false;
  private readonly anchors = new Map<string, Tree>();
  private aliasedValues = 0;
  private aliasedCharacters = 0;

  constructor(
    private readonly text: string,
    private readonly findings: Findings,
  ) {}

  build(node: ParsedNode | null, parent: Position, depth: number): Tree {
    if (node === null) return scalar(parent, null);
    const place = { offset: node.range[0], path: parent.path };
    if (isAlias(node)) return this.expand(node, place, depth);
    if (node.tag !== undefined && !KNOWN_TAG.test(node.tag)) {
      const message = `The YAML tag ${node.tag} is not supported.`;
      this.findings.error(place, {
        code: 'unsupported_feature',
        message,
        hint: 'Quote text that starts with "!".',
      });
    }
    const converted = this.convert(node, place, depth);
    const tree = node.tag === '!unsafe' ? markUnsafe(converted) : converted;
    if (node.anchor !== undefined) this.anchors.set(node.anchor, tree);
    return tree;
  }

  private convert(node: Exclude<ParsedNode, Alias>, place: Position, depth: number): Tree {
    if (isScalar(node)) return this.convertScalar(node, place);
    if (isMap(node)) {
      const written = node.flow ? this.text.slice(place.offset, node.range[1]) : '';
      // An unquoted template has been reported already. Read as text, it causes no further errors.
      return /^\{[{%]/.test(written) ? scalar(place, written) : this.convertMap(node, place, depth);
    }
    const items = node.items.map((item, index) =>
      this.build(item, { offset: place.offset, path: childPath(place.path, index) }, depth + 1),
    );
    return { type: 'list', ...place, items };
  }

  private convertScalar(node: Scalar.Parsed, place: Position): Tree {
    const text = node.source;
    if (!isStorable(text)) {
      this.findings.error(place, {
        code: 'invalid_value',
        message: 'The text holds a NUL or a broken Unicode character.',
      });
    }
    if (node.tag === '!vault') return tagged(place, VAULT_KEY, text);
    const { value } = node;
    const number = typeof value === 'number' ? numberIn(text) : undefined;
    return {
      type: 'scalar',
      offset: place.offset,
      path: place.path,
      value: value === null || typeof value === 'boolean' ? value : (number ?? text),
      text,
      plain: node.type === 'PLAIN' && node.tag === undefined,
      end: node.range[1],
    };
  }

  private convertMap(node: YAMLMap.Parsed, place: Position, depth: number): MapNode {
    const members = new Map<string, Member>();
    const ownKeys = new Map<string, Position>();
    for (const pair of node.items) {
      const written = this.build(pair.key, place, depth + 1);
      if (written.type !== 'scalar') {
        this.findings.error(written, {
          code: 'invalid_yaml',
          message: 'A key must be text, not a list or a map.',
        });
        continue;
      }
      if (written.plain && written.text === '<<') {
        this.merge(this.build(pair.value, written, depth), members);
        continue;
      }
      const key = { ...written, value: written.text, path: childPath(place.path, written.text) };
      const value = this.build(pair.value, key, depth + 1);
      const first = ownKeys.get(key.text);
      if (first) {
        const message = `The key "${key.text}" is already on line ${String(this.findings.locate(first).line)}.`;
        this.findings.error(key, { code: 'duplicate_key', message, hint: 'Remove or rename one of them.' });
        continue;
      }
      ownKeys.set(key.text, key);
      members.set(key.text, { key, value });
    }
    return { type: 'map', ...place, members };
  }

  /** The map's own keys win, and then the earliest source. */
  private merge(sources: Tree, members: Map<string, Member>): void {
    for (const source of sources.type === 'list' ? sources.items : [sources]) {
      if (source.type === 'map') {
        for (const [name, member] of source.members) if (!members.has(name)) members.set(name, member);
      } else if (!this.failed) {
        this.findings.error(source, {
          code: 'invalid_yaml',
          message: '"<<" merges a map or a list of maps.',
        });
      }
    }
  }

  private expand(alias: Alias, place: Position, depth: number): Tree {
    const anchored = this.anchors.get(alias.source);
    if (anchored) return this.copy(anchored, place, depth);
    this.failed = true;
    this.findings.error(place, {
      code: 'invalid_yaml',
      message: `The alias *${alias.source} has no complete anchor above it.`,
      hint: 'Quote text that starts with "*".',
      near: [alias.source, this.anchors.keys()],
    });
    return scalar(place, null);
  }

  /** `use` has the offset of the alias and the path of the copy. */
  private copy(node: Tree, use: Position, depth: number): Tree {
    const { offset, path } = use;
    if (!this.charge(node, use, depth)) return scalar(use, null);
    if (node.type === 'scalar') return { ...node, path };
    if (node.type === 'list') {
      const items = node.items.map((item, index) =>
        this.copy(item, { offset, path: childPath(path, index) }, depth + 1),
      );
      return { ...node, path, items };
    }
    const members = new Map<string, Member>();
    for (const [name, { key, value }] of node.members) {
      const inner = { offset, path: childPath(path, name) };
      this.aliasedCharacters += name.length;
      members.set(name, { key: { ...key, path: inner.path }, value: this.copy(value, inner, depth + 1) });
    }
    return { ...node, path, members };
  }

  private charge(node: Tree, use: Position, depth: number): boolean {
    if (this.failed) return false;
    this.aliasedValues++;
    if (node.type === 'scalar') this.aliasedCharacters += node.text.length;
    const problem = this.checkLimits(depth);
    if (!problem) return true;
    this.findings.error(use, problem);
    this.failed = true;
    return false;
  }

  private checkLimits(depth: number): Problem | undefined {
    if (depth > LIMITS.depth) {
      return {
        code: 'nesting_too_deep',
        message: `Aliases nest values more than ${formatCount(LIMITS.depth)} levels deep.`,
      };
    }
    if (this.aliasedValues <= LIMITS.aliasedValues && this.aliasedCharacters <= LIMITS.aliasedCharacters)
      return undefined;
    const limit = `${formatCount(LIMITS.aliasedValues)} values or ${formatCount(LIMITS.aliasedCharacters)} characters`;
    return { code: 'alias_expansion_too_large', message: `Aliases expand to more than ${limit}.` };
  }
}

function markUnsafe(tree: Tree): Tree {
  return replaceNodes(tree, (node) => {
    if (node.type === 'scalar' && typeof node.value === 'string') return tagged(node, UNSAFE_KEY, node.text);
    return isTagged(node, VAULT_KEY) || isTagged(node, UNSAFE_KEY) ? node : undefined;
  });
}

function tagged({ offset, path }: Position, key: string, text: string): MapNode {
  const member = { key: scalar({ offset, path }, key), value: scalar({ offset, path }, text) };
  return { type: 'map', offset, path, members: new Map([[key, member]]) };
}

function scalar({ offset, path }: Position, value: string | null): ScalarNode {
  return { type: 'scalar', offset, path, value, text: value ?? '', plain: false, end: offset };
}
