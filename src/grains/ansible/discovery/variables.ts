import { posix } from 'node:path';
import { findJsonFault } from '../../../blueprint/text-checks.ts';
import { isTagged, toJson, type Tree, UNSAFE_KEY, VAULT_KEY } from '../../../blueprint/yaml/tree.ts';
import { isJsonObject, isNumber, type Json, type JsonObject } from '../../../json.ts';
import type { Problem } from '../../../problem.ts';
import type { AssetInput } from '../../sdk/discovery.ts';
import { findSecrets, looksSecret, repeatsSecret } from '../../sdk/secrets.ts';
import { hasJinja } from '../jinja.ts';
import { parseDocument, startsAsList } from './document.ts';

export interface Variable {
  name: string;
  file: string;
  type: AssetInput['type'];
  value: Json;
  secret: boolean;
  /** As a default, it would mean to Ansible what it means in the file. */
  faithful: boolean;
}

/** A launch must not steer how Ansible connects, nor replace what Ansible itself defines. */
const RESERVED =
  /^(_?ansible_|grainyard_|inventory_(hostname|dir|file)|_+$|__proto__$|(hostvars|groups|group_names|omit|item|vars|playbook_dir|play_hosts|role_name|role_path)$)/;

/** The keys by which other tools' files are known: blueprints, Kubernetes, Galaxy, CloudFormation. */
const FOREIGN_KEYS = ['spec_version', 'grains', 'apiVersion', 'galaxy_info', 'AWSTemplateFormatVersion'];

/** Empty for a file that is no variable file, and undefined for one that is no YAML. */
export function parseVariables(file: string, text: string): Variable[] | undefined {
  if (startsAsList(text)) return [];
  const document = parseDocument(text);
  if (!document) return undefined;
  if (document.tree.type !== 'map') return [];
  const data = toJson(document.tree, [], true);
  if (!isJsonObject(data) || isForeign(data)) return [];

  const isSecretFile =
    looksSecret(posix.parse(file).name) || looksSecret(posix.basename(posix.dirname(file)));
  const secrets = new Set(
    Object.entries(data).flatMap(([name, value]) => findSecrets(value, isSecretFile || looksSecret(name))),
  );
  return [...document.tree.members]
    .filter(([name]) => isInputName(name))
    .map(([name, { value: node }]) => {
      const value = data[name] ?? null;
      const type = isTagged(node, VAULT_KEY) ? 'string' : typeOf(value);
      const secret =
        (type === 'string' && looksSecret(name)) ||
        repeatsSecret(value, secrets) ||
        findSecrets(value, false).length > 0;
      const faithful = hasTextKeys(node) && !findJsonFault(value) && !isQuirky(name, value, document.quirks);
      return { name, file, type, value, secret, faithful };
    });
}

export function isInputName(name: string): boolean {
  return /^[a-z_]\w{0,99}$/i.test(name) && !RESERVED.test(name);
}

function isForeign(data: JsonObject): boolean {
  const isGroup = (value: Json): boolean =>
    isJsonObject(value) &&
    Object.keys(value).every((key) => ['hosts', 'children', 'vars'].includes(key)) &&
    isJsonObject(value.hosts ?? value.children);
  const isDynamicInventory =
    typeof data.plugin === 'string' && /^\w+\.\w+\.\w+$|^(aws|azure|gcp)_/.test(data.plugin);
  return FOREIGN_KEYS.some((key) => key in data) || isDynamicInventory || Object.values(data).some(isGroup);
}

function typeOf(value: Json): AssetInput['type'] {
  if (Array.isArray(value)) return 'list';
  if (isJsonObject(value)) return 'dict';
  if (typeof value === 'boolean') return 'boolean';
  return isNumber(value) ? 'number' : 'string';
}

/** Inputs travel as JSON, where the key `80` would become "80". */
function hasTextKeys(node: Tree): boolean {
  if (node.type === 'scalar') return true;
  if (node.type === 'list') return node.items.every(hasTextKeys);
  return [...node.members.values()].every(
    ({ key, value }) =>
      !(key.plain && /^(-?[\d.]+|true|false|yes|no|on|off|<<)$/i.test(key.text)) && hasTextKeys(value),
  );
}

/** A default would make `!unsafe` text live, and an alias can carry any other tag to any variable of its file. */
function isQuirky(name: string, value: Json, quirks: Problem[]): boolean {
  const isOwn = ({ path = '' }: Problem): boolean => path.split(/[.[]/, 1)[0] === name;
  const hasTags = quirks.some(({ code }) => code === 'unsupported_feature');
  const text = JSON.stringify(value);
  return quirks.some(isOwn) || text.includes(UNSAFE_KEY) || (hasTags && hasJinja(text));
}
