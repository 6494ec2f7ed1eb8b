import { isSupplied, type Piece, type Rendered, stringOf, textOf } from '../../blueprint/rendered.ts';
import { Refusal } from '../../problem.ts';
import { checkVariableName, isSuppliedPiece, unfold, unsafeValue, type RenderedMap } from './supplied.ts';

const addressVariables = ['ansible_host', 'ansible_ssh_host'];

/** Gives the map of groups, once its shape and the supplied names in it are known to be sound. */
export function checkInventory(inventory: Rendered): RenderedMap {
  const groups = mapOf(inventory, 'inventory-file');
  checkGroups(groups, 'inventory-file');
  return withTextNames(groups);
}

/** Ansible fails on a group or a host whose name is an integer. */
function withTextNames({ entries }: RenderedMap, areHosts = false): RenderedMap {
  const inner = (key: Piece[], folded: Rendered): Rendered => {
    const node = unfold(folded);
    const isData = areHosts || textOf(key) === 'vars' || node.type !== 'map';
    return isData ? folded : withTextNames(node, textOf(key) === 'hosts');
  };
  return { type: 'map', entries: entries.map(({ key, value }) => ({ key, value: inner(key, value) })) };
}

function checkGroups(groups: RenderedMap, path: string): void {
  for (const group of groups.entries) {
    const groupPath = `${path}.${textOf(group.key)}`;
    for (const { key, value } of mapOf(group.value, groupPath).entries) {
      const section = textOf(key);
      const sectionPath = `${groupPath}.${section}`;
      if (section === 'children') checkGroups(namesOf(value, sectionPath), sectionPath);
      else if (section === 'hosts') checkHosts(namesOf(value, sectionPath), sectionPath);
      else if (section === 'vars') checkVariables(value, sectionPath);
    }
  }
}

function checkHosts(hosts: RenderedMap, path: string): void {
  for (const { key, value } of hosts.entries) {
    checkAddress({ type: 'text', pieces: key }, path);
    checkVariables(value, `${path}.${textOf(key)}`);
  }
}

function checkVariables(variables: Rendered, path: string): void {
  for (const { key, value } of mapOf(variables, path).entries) {
    const name = textOf(key);
    if (key.some(isSuppliedPiece)) checkVariableName(name, path);
    if (addressVariables.includes(name)) checkAddress(value, `${path}.${name}`);
  }
}

/** Ansible hands the address to ssh with no "--" before it. */
function checkAddress(address: Rendered, path: string): void {
  if (isSupplied(address) && stringOf(address).trimStart().startsWith('-')) {
    throw unsafeValue(
      path,
      'a supplied address starts with "-", so ssh would read it as an option',
      'Give a host name or an IP address.',
    );
  }
}

/** Ansible takes `hosts: web1` for `hosts: { web1: }`, and likewise `children`. */
function namesOf(folded: Rendered, path: string): RenderedMap {
  const node = unfold(folded);
  if (node.type !== 'text') return mapOf(node, path);
  checkLoneName(node.pieces, path);
  return {
    type: 'map',
    entries: [{ key: node.pieces, value: { type: 'data', data: null, supplied: false } }],
  };
}

function checkLoneName(name: Piece[], path: string): void {
  if (name.some(isSuppliedPiece) && /[{#]/.test(textOf(name))) {
    throw unsafeValue(
      path,
      `the supplied name ${JSON.stringify(textOf(name))} holds "{" or "#"`,
      'Give a plain name.',
    );
  }
}

/** Ansible would skip some of these with a warning, and run on fewer hosts than were meant. */
function mapOf(folded: Rendered, path: string): RenderedMap {
  const node = unfold(folded);
  if (node.type === 'map') return node;
  if (stringOf(node) === '') return { type: 'map', entries: [] };
  throw new Refusal('invalid', {
    code: 'invalid_inventory',
    message: `${path} must be a map, not ${node.type === 'list' ? 'a list' : 'a single value'}.`,
    hint: 'An inventory is "GROUP: { hosts: { HOST: { VARIABLE: value } }, vars: { … }, children: { GROUP: … } }".',
    path,
  });
}
