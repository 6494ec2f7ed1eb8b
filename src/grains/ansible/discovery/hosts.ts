import type { JsonObject } from '../../../json.ts';
import type { Asset, AssetInput } from '../../sdk/discovery.ts';
import { hasJinja } from '../jinja.ts';
import type { Reach } from './follow.ts';
import { isInputName } from './variables.ts';

const LOCAL = ['localhost', '127.0.0.1'];
const ADDRESS = /^\w[\w-]*(\.[\w-]+)+$/;
const VARIABLE = /\{\{-?\s*(\w+)\b(?!\s*[(.[])(?:\s*\|\s*d(?:efault)?\(\s*["']([^"']*)["'])?/g;
const MAX_NAMES = 50;

/** Adds what the plays need to find hosts: an input for each variable in `hosts`, and an inventory for fixed names. */
export function wireHosts(reach: Reach, variables: AssetInput[]): Pick<Asset, 'inputs' | 'wiring'> {
  const targets = [...findHostVariables(reach)]
    .slice(0, MAX_NAMES)
    .map(
      ([name, suggestion]) =>
        variables.find((input) => input.name === name) ?? targetInput(name, suggestion, reach),
    );
  const inputs = [...new Set([...variables, ...targets])];
  const names = reach.hasInventory ? [] : findFixedNames(reach).slice(0, MAX_NAMES);
  if (names.length === 0) return { inputs };

  const addresses = names.filter((name) => ADDRESS.test(name));
  const named = names.filter((name) => name !== 'all' && !ADDRESS.test(name));
  const needsAll = named.length + addresses.length + targets.length === 0;
  const groups = new Map((needsAll ? ['all'] : named).map((group) => [group, groupInput(group, reach)]));
  // Only a run with no inventory takes its hosts from an input by itself.
  const hosts = targets.filter(({ type, fallback }) => type === 'string' && fallback !== 'unset');

  const spec = (templateOf: (input: AssetInput) => string): JsonObject => {
    const loose = [...addresses, ...hosts.map(templateOf)];
    return {
      'inventory-file': {
        ...(loose.length > 0 && { all: { hosts: Object.fromEntries(loose.map((host) => [host, {}])) } }),
        ...Object.fromEntries([...groups].map(([group, input]) => [group, { hosts: templateOf(input) }])),
      },
    };
  };
  return { inputs, wiring: { inputs: [...groups.values()], spec } };
}

/** Each with the value that its play gives it, if any. */
function findHostVariables({ plays, assigned }: Reach): Map<string, string | undefined> {
  const found = new Map<string, string | undefined>();
  for (const { hosts, vars } of plays) {
    for (const [, name = '', fallback] of hosts.join(' ').matchAll(VARIABLE)) {
      const own = vars[name];
      if (isInputName(name) && !assigned.has(name))
        found.set(name, found.get(name) ?? (typeof own === 'string' ? own : fallback));
    }
  }
  return found;
}

/** The groups and hosts that patterns such as `web:&prod:!old` or `db*` select. */
function findFixedNames({ plays }: Reach): string[] {
  const names = plays
    .flatMap(({ hosts }) => hosts.filter((pattern) => !hasJinja(pattern)))
    .flatMap((pattern) => pattern.replace(/\[[\d:-]{1,20}\]/g, '').split(/[\s,:]+/))
    .map((part) => (part === '*' ? 'all' : part.replace(/^&|\*/g, '')));
  return [...new Set(names)].filter((name) => /^[a-z\d][\w.-]{0,99}$/i.test(name) && !LOCAL.includes(name));
}

function targetInput(name: string, suggestion: string | undefined, reach: Reach): AssetInput {
  // With no inventory, the name of a group would be taken for a machine's.
  const isUsable =
    suggestion !== undefined &&
    (reach.hasInventory || hasJinja(suggestion) || LOCAL.includes(suggestion) || ADDRESS.test(suggestion));
  return {
    name,
    type: 'string',
    description: 'The hosts to run on. "localhost" is the agent itself.',
    sensitive: false,
    fallback: isUsable ? { default: suggestion } : onAgent('localhost', reach),
  };
}

function groupInput(group: string, reach: Reach): AssetInput {
  return {
    name: group === 'all' ? 'hosts' : `${group}_hosts`,
    type: 'dict',
    description: `The hosts of "${group}", such as {"web1.example.com": {}}. "localhost" is the agent itself.`,
    sensitive: false,
    fallback: onAgent({ localhost: {} }, reach),
  };
}

/** A playbook that changes user is written to administer a machine, so someone must say which. */
function onAgent(value: string | JsonObject, { switchesUser }: Reach): AssetInput['fallback'] {
  return switchesUser ? 'required' : { default: value };
}
