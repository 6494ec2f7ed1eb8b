import { UNSAFE_KEY, VAULT_KEY } from '../../blueprint/yaml/tree.ts';
import { stringifyJson } from '../../json-text.ts';
import {
  entriesOf,
  hasIntegerKeys,
  INTEGER,
  isCollection,
  isNumber,
  type Json,
  type JsonObject,
} from '../../json.ts';

/**
 * The text of an inventory or a file of variables: JSON, unless an integer key needs YAML. It is one line with
 * spaces, which Ansible's INI reader refuses. That would take compact JSON for a host's name.
 */
export function dataFileOf(data: JsonObject): string {
  return needsYaml(data) ? yamlOf(data) : stringifyJson(data, 1).replace(/\n */g, ' ');
}

function needsYaml(value: Json): boolean {
  return hasIntegerKeys(value) || (isCollection(value) && Object.values(value).some(needsYaml));
}

function yamlOf(value: Json): string {
  if (typeof value === 'string') return quote(value);
  if (isNumber(value)) return INTEGER.test(String(value)) ? String(value) : `!!float ${String(value)}`;
  if (!isCollection(value)) return String(value);
  if (Array.isArray(value)) return `[ ${value.map(yamlOf).join(', ')} ]`;

  const { [UNSAFE_KEY]: unsafe, [VAULT_KEY]: vaulted } = value;
  if (typeof vaulted === 'string') return `!vault ${quote(vaulted)}`;
  // Since 2.19 Ansible reads `!unsafe "true"` as a boolean, so text that cannot be a template gets no tag.
  if (typeof unsafe === 'string') return /[{#[]/.test(unsafe) ? `!unsafe ${quote(unsafe)}` : quote(unsafe);
  const entries = entriesOf(value).map(
    ([key, item, isInteger]) => `? ${isInteger ? key : quote(key)} : ${yamlOf(item)}`,
  );
  return `{ ${entries.join(', ')} }`;
}

/** As JSON does, and with the characters escaped that YAML folds or refuses. */
function quote(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
