import { type ExactNumber, INTEGER, isJsonObject, type Json, mapOf, numberOf } from '../../json.ts';

/** Somewhere in the file. An aliased value has the offset of its anchor and the path of its use. */
export interface Position {
  offset: number;
  path: string;
}

/** YAML with aliases and merge keys resolved, which still knows where and how each value was written. */
export type Tree = ScalarNode | ListNode | MapNode;

export interface ScalarNode extends Position {
  type: 'scalar';
  value: string | number | ExactNumber | boolean | null;
  /** `True` for the boolean that was written so. */
  text: string;
  /** It has no quotes and no tag. */
  plain: boolean;
  end: number;
}

interface ListNode extends Position {
  type: 'list';
  items: Tree[];
}

export interface MapNode extends Position {
  type: 'map';
  members: Map<string, Member>;
}

export interface Member {
  key: ScalarNode;
  value: Tree;
}

/** How Ansible spells `!vault` and `!unsafe` values in JSON. */
export const VAULT_KEY = '__ansible_vault';
export const UNSAFE_KEY = '__ansible_unsafe';

const YAML_11_TRUE = /^(?:yes|Yes|YES|on|On|ON)$/;
const YAML_11_FALSE = /^(?:no|No|NO|off|Off|OFF)$/;

/** Under any of `yaml11Keys`, plain `yes`, `no`, `on` and `off` are booleans. */
export function toJson(node: Tree, yaml11Keys: readonly string[] = [], yaml11 = false): Json {
  switch (node.type) {
    case 'scalar':
      if (yaml11 && node.plain && YAML_11_TRUE.test(node.text)) return true;
      if (yaml11 && node.plain && YAML_11_FALSE.test(node.text)) return false;
      return node.value;
    case 'list':
      return node.items.map((item) => toJson(item, yaml11Keys, yaml11));
    case 'map':
      return mapOf(
        Array.from(node.members, ([name, { key, value }]) => [
          name,
          toJson(value, yaml11Keys, yaml11 || yaml11Keys.includes(name)),
          key.plain && INTEGER.test(name),
        ]),
      );
  }
}

/** Copies a tree from the top down. Where `replace` gives a node, that takes the place of the whole subtree. */
export function replaceNodes(node: Tree, replace: (node: Tree) => Tree | undefined): Tree {
  const replacement = replace(node);
  if (replacement) return replacement;
  if (node.type === 'scalar') return node;
  if (node.type === 'list') return { ...node, items: node.items.map((item) => replaceNodes(item, replace)) };
  const members = Array.from(
    node.members,
    ([name, { key, value }]) => [name, { key, value: replaceNodes(value, replace) }] as const,
  );
  return { ...node, members: new Map(members) };
}

export function isNull(node: Tree): boolean {
  return node.type === 'scalar' && node.value === null;
}

export function isTagged(node: Tree, key: typeof VAULT_KEY | typeof UNSAFE_KEY): boolean {
  return node.type === 'map' && node.members.size === 1 && node.members.has(key);
}

/** The text of an `!unsafe` value. */
export function unsafeTextOf(value: Json): string | undefined {
  const text = isJsonObject(value) && Object.keys(value).length === 1 ? value[UNSAFE_KEY] : undefined;
  return typeof text === 'string' ? text : undefined;
}

/** Undefined where the number would lose the text's meaning, as for the version `1.10` and the mode `0644`. */
export function numberIn(text: string): number | ExactNumber | undefined {
  const isKept = String(Number(text)) === text || /^(?:0|-?[1-9]\d*)(?:\.0)?$/.test(text);
  return isKept && /\d/.test(text) ? numberOf(text) : undefined;
}

export function childPath(path: string, step: string | number): string {
  if (typeof step === 'number') return `${path}[${String(step)}]`;
  return path === '' ? step : `${path}.${step}`;
}
