import { isJsonObject, type Json, type JsonObject } from '../../json.ts';
import { convertHcl } from './hcl.ts';

export interface Variable {
  name: string;
  /** As written, such as `list(string)`. */
  type?: string;
  /** Absent for a required variable. */
  default?: Json;
  description?: string;
  sensitive: boolean;
  /** A saved plan does not hold its value. */
  ephemeral?: true;
}

export interface Module {
  variables: Variable[];
  outputs: { name: string; sensitive: boolean }[];
  /** The type of its backend, or `cloud`. The file of a `local` one would not outlast a run. */
  storage: string;
  /** Each `provider` block, as `aws` or with its alias as `aws.west`. */
  providers: string[];
  /** The `source` and `version` of each of its `required_providers`. */
  requirements: Partial<Record<string, JsonObject>>;
  /** Files that could not be parsed, and so add nothing to the rest. */
  unreadable: string[];
}

/** Whether a file of this name is part of its folder's module. */
export function isModuleFile(name: string): boolean {
  return /^[^.].*\.(tf|tofu)(\.json)?$/.test(name);
}

/** What a module declares, from the texts of its files by name. */
export async function readModule(files: Record<string, string>): Promise<Module> {
  const documents: JsonObject[] = [];
  const unreadable: string[] = [];
  for (const name of Object.keys(files).sort(inLoadOrder)) {
    const document = await parseFile(name, files[name] ?? '').catch(() => undefined);
    if (isJsonObject(document)) documents.push(document);
    else unreadable.push(name);
  }
  const all = (type: string): JsonObject[] => documents.flatMap((document) => bodiesOf(document[type]));
  const storage = all('terraform').flatMap((block) => [
    ...labelled(bodiesOf(block.backend)).map(([type]) => type),
    ...bodiesOf(block.cloud).map(() => 'cloud'),
  ]);
  return {
    variables: merged(all('variable')).map(([name, body]) => variableOf(name, body)),
    outputs: merged(all('output')).map(([name, body]) => ({ name, sensitive: isTrue(body.sensitive) })),
    storage: storage.at(-1) ?? 'local',
    providers: labelled(all('provider')).map(([name, { alias }]) => providerKey(name, alias)),
    requirements: Object.fromEntries(
      all('terraform')
        .flatMap((block) => bodiesOf(block.required_providers))
        .flatMap((block) => Object.entries(block))
        .map(([name, written]) => [name, requirementOf(written)]),
    ),
    unreadable,
  };
}

export function providerKey(name: string, alias: Json | undefined): string {
  return typeof alias === 'string' ? `${name}.${alias}` : name;
}

function inLoadOrder(a: string, b: string): number {
  const rank = (name: string): number => Number(/(^|[_/])override\.(tf|tofu)(\.json)?$/.test(name));
  return rank(a) - rank(b) || (a < b ? -1 : 1);
}

export async function parseFile(name: string, written: string): Promise<unknown> {
  const text = written.replace(/^\uFEFF/, '');
  if (name.endsWith('.json')) return JSON.parse(text);
  const json = await convertHcl(name, text);
  // The parser escapes a literal `${`, which a default or description holds as it is.
  return json && JSON.parse(json.replaceAll('$${', () => '${'));
}

/** Terraform's JSON syntax takes one object or a list of them at every level of a block. */
function bodiesOf(value: Json | undefined): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter((item) => isJsonObject(item));
}

function labelled(groups: JsonObject[]): [string, JsonObject][] {
  return groups
    .flatMap((group) => Object.entries(group))
    .flatMap(([label, value]) => bodiesOf(value).map((body): [string, JsonObject] => [label, body]));
}

function merged(groups: JsonObject[]): [string, JsonObject][] {
  const byLabel = new Map<string, JsonObject>();
  for (const [label, body] of labelled(groups)) byLabel.set(label, { ...byLabel.get(label), ...body });
  return [...byLabel];
}

/** Before Terraform 0.13, a requirement was its version. */
function requirementOf(written: Json): JsonObject {
  const { source, version }: JsonObject = isJsonObject(written) ? written : { version: written };
  return { ...(source !== undefined && { source }), ...(version !== undefined && { version }) };
}

function variableOf(name: string, body: JsonObject): Variable {
  const { type, description } = body;
  return {
    name,
    ...(typeof type === 'string' && { type: type.replace(/^\$\{(.*)\}$/s, '$1') }),
    ...(body.default !== undefined && { default: body.default }),
    ...(typeof description === 'string' && { description }),
    sensitive: isTrue(body.sensitive),
    ...(isTrue(body.ephemeral) && { ephemeral: true }),
  };
}

function isTrue(value: Json | undefined): boolean {
  return value === true || value === 'true';
}
