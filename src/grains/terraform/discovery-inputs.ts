import { findJsonFault, parseJsonText } from '../../blueprint/text-checks.ts';
import { isJsonObject, isNumber, type Json, type JsonObject } from '../../json.ts';
import type { AssetInput } from '../sdk/discovery.ts';
import { findSecrets, looksSecret, repeatsSecret } from '../sdk/secrets.ts';
import type { Variable } from './module.ts';

const DEFAULTS_CHARACTERS = 32_000;

type Type = AssetInput['type'];

const TYPES: [RegExp, Type][] = [
  [/^\W*string\b/, 'string'],
  [/^\W*number\b/, 'number'],
  [/^\W*bool\b/, 'boolean'],
  [/^\W*(list|set|tuple)\b/, 'list'],
  [/^\W*(map|object)\b/, 'dict'],
];

/** An input outranks the module's own variable files, so their `values` are its default. */
export function inputsOf(variables: Variable[], values: JsonObject): AssetInput[] {
  const valued = variables.map((variable) => ({
    ...variable,
    value: Object.hasOwn(values, variable.name) ? values[variable.name] : variable.default,
  }));
  const secrets = new Set(
    valued.flatMap(({ name, value = null, sensitive, ephemeral }) =>
      findJsonFault(value) ? [] : findSecrets(value, sensitive || (ephemeral ?? looksSecret(name))),
    ),
  );
  let room = DEFAULTS_CHARACTERS;
  return valued.map(({ value, ...variable }): AssetInput => {
    const { name, description } = variable;
    const declared = TYPES.find(([pattern]) => pattern.test(variable.type ?? ''))?.[1];
    const type = declared ?? typeOf(value ?? '');
    const isSound = value !== undefined && !findJsonFault(value);
    const sensitive =
      variable.sensitive ||
      variable.ephemeral === true ||
      (type !== 'boolean' && looksSecret(name)) ||
      (isSound && (repeatsSecret(value, secrets) || findSecrets(value, false).length > 0));
    const input = { name, type, ...(description !== undefined && { description }), sensitive };
    if (value === undefined) return { ...input, fallback: 'required' };

    const size = isSound ? JSON.stringify(value).length : Infinity;
    if (sensitive || size > room || !isFaithful(value, declared)) {
      // Only text can be left empty, and Terraform reads a number or a boolean from it.
      return { ...input, type: type === 'list' || type === 'dict' ? type : 'string', fallback: 'unset' };
    }
    room -= size;
    return { ...input, fallback: { default: value } };
  });
}

function typeOf(value: Json): Type {
  if (Array.isArray(value)) return 'list';
  if (isJsonObject(value)) return 'dict';
  if (typeof value === 'boolean') return 'boolean';
  return typeof value === 'number' ? 'number' : 'string';
}

/** Whether, as an input's default, it would mean to Terraform what it means in the module. */
function isFaithful(value: Json, declared: Type | undefined): boolean {
  if (value === null || (declared && declared !== typeOf(value))) return false;
  const becomesJson = !declared && typeof value === 'string' && parseJsonText(value) !== undefined;
  return !becomesJson && isLiteral(value);
}

/** The parser gives an expression as `${…}`, and rounds a long number. */
function isLiteral(value: Json): boolean {
  if (typeof value === 'string') return !/[$%]\{/.test(value);
  if (isNumber(value)) return String(value).replace(/\D/g, '').length < 16 && Math.abs(Number(value)) < 1e16;
  if (value === null || typeof value === 'boolean') return true;
  return Object.entries(value).every(([key, item]) => isLiteral(key) && isLiteral(item));
}
