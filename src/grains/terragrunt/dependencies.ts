import { posix } from 'node:path';
import { stringifyJson } from '../../json-text.ts';
import { isJsonObject, isNumber, type Json, type JsonObject } from '../../json.ts';
import { CONFIG_FILES } from './names.ts';
import type { TerragruntJob } from './prepare.ts';

/**
 * By the unit's folder from the repository's root, what `terraform output -json` would print there. Terragrunt
 * cannot find a state that Grainyard keeps or has placed, and would go on with `mock_outputs`.
 */
export function printOutputs({ deployedUnits }: TerragruntJob): Record<string, string> {
  return Object.fromEntries(
    deployedUnits.map(({ path, outputs }) => [
      CONFIG_FILES.includes(posix.basename(path)) ? posix.dirname(path) : path,
      stringifyJson(mapValues(outputs, (value) => ({ sensitive: false, type: typeOf(value), value }))),
    ]),
  );
}

/** In the JSON form of Terraform's types. */
function typeOf(value: Json): Json {
  if (isNumber(value)) return 'number';
  if (Array.isArray(value)) return ['tuple', value.map(typeOf)];
  if (isJsonObject(value)) return ['object', mapValues(value, typeOf)];
  if (value === null) return 'dynamic';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

function mapValues(object: JsonObject, change: (value: Json) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}
