import { asText, isSameJson } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import { coerceInput, compilePattern, findChoiceFault, isEmptyValue } from '../input-value.ts';
import type { InputDefinition, InputType } from '../model.ts';
import { DECIMAL } from '../template/arithmetic.ts';
import { isTemplate } from '../template/compile.ts';
import {
  isTagged,
  type Member,
  replaceNodes,
  toJson,
  type Tree,
  UNSAFE_KEY,
  VAULT_KEY,
} from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { readDependencies, readFileLimits, readSourceUse } from './read-input-options.ts';
import { Section } from './section.ts';

export const TYPES: readonly InputType[] = [
  'string',
  'list',
  'dict',
  'number',
  'boolean',
  'agent',
  'parameter',
  'credentials',
  'input-source',
  'file',
];
export const OLDER_TYPES = new Map<string, InputType>([
  ['execution-host', 'agent'],
  ['numeric', 'number'],
  ['dictionary', 'dict'],
  ['bool', 'boolean'],
]);
const UNSUPPORTED_TYPES = ['target', 'resource'];
const EMPTY_VALUES: Partial<Record<InputType, Json>> = { string: '', dict: {} };
const TEMPLATE_KEYS = ['pattern', 'validation-description', 'parameter-name'];
export const FORM_KEYS = [
  'title',
  'quick',
  'searchable',
  'depends-on',
  'source-name',
  'overrides',
  'max-size-MB',
  'max-files',
  'allowed-formats',
  'allowed-credential-providers',
  'target-filters',
  'resource-selector',
];

export function readInput({ key, value }: Member, findings: Findings): InputDefinition {
  const section = new Section(value, key, findings);
  const declared = readType(section, findings);
  const type = declared ?? 'string';
  const masked = section.text('display-style') === 'masked';
  const title = section.text('title');
  const allowed = section.scalars(section.take('allowed-values')?.value);
  const hasTypedItems = type === 'list' && allowed.some((node) => typeof toJson(node) !== 'string');
  const input: InputDefinition = {
    name: key.text,
    type,
    description: section.text('description') ?? title,
    allowedValues: allowed.map((node) => node.text),
    allowedItems: hasTypedItems
      ? allowed.map((node) => (asText(toJson(node)) === node.text ? toJson(node) : node.text))
      : undefined,
    min: readBound(section, 'min', type, findings),
    max: readBound(section, 'max', type, findings),
    pattern: readPattern(section, findings),
    validationDescription: section.text('validation-description'),
    sensitive: section.flag('sensitive') || masked,
    style: section.text('style'),
    parameterName: readParameterName(section, type, findings),
    ...(type === 'input-source' && { source: readSourceUse(section, findings) }),
    ...(type === 'file' && { fileLimits: readFileLimits(section, findings) }),
  };
  const dependsOn = readDependencies(section, input);
  if (dependsOn.length > 0) input.dependsOn = dependsOn;
  const written = section.take('default')?.value;
  const isOptional = readOptional(section, type, findings);
  if (isOptional === false) input.refusesEmpty = true;
  const empty = isOptional ? EMPTY_VALUES[type] : undefined;
  section.ignore(FORM_KEYS);
  section.finish();
  if (!written) return empty === undefined ? input : { ...input, default: empty };
  if (!declared && written.type === 'scalar' && typeof written.value === 'boolean') {
    findings.warn(written, {
      code: 'boolean_as_text',
      message: `"${input.name}" has no type, so grains get the text "${written.text}", and Ansible takes any text for true.`,
      hint: 'Add "type: boolean", or "type: string" if text is meant.',
    });
  }
  const plain = withoutUnsafe(written);
  const isDefaultText = !isSameJson(toJson(plain), toJson(written));
  const fallback = readDefault(plain, input, findings) ?? empty;
  if (input.refusesEmpty && fallback !== undefined && isEmptyValue(input, fallback)) return input;
  return { ...input, default: fallback, ...(isDefaultText && { isDefaultText }) };
}

export function templatesOfInput(node: Tree): (Tree | undefined)[] {
  return TEMPLATE_KEYS.map((key) => (node.type === 'map' ? node.members.get(key)?.value : undefined));
}

function withoutUnsafe(tree: Tree): Tree {
  return replaceNodes(tree, (node) =>
    node.type === 'map' ? node.members.get(UNSAFE_KEY)?.value : undefined,
  );
}

function readOptional(section: Section, type: InputType, findings: Findings): boolean | undefined {
  if (type in EMPTY_VALUES) return section.flagIfSet('optional');
  const node = section.scalar('optional');
  if (!node) return undefined;
  findings.warn(node, {
    code: 'ignored_key',
    message: '"optional" has no effect here. It is for inputs of type string and dict.',
    hint: 'An input of any type is optional if it has a default.',
  });
  return undefined;
}

function readBound(section: Section, key: string, type: InputType, findings: Findings): string | undefined {
  const node = section.scalar(key);
  if (!node || (type === 'number' && DECIMAL.test(node.text))) return node?.text;
  if (type === 'number')
    findings.error(node, { code: 'invalid_value', message: `"${key}" must be a number.` });
  else
    findings.warn(node, {
      code: 'ignored_key',
      message: `"${key}" has no effect here.`,
      hint: 'Add "type: number".',
    });
  return undefined;
}

function readType(section: Section, findings: Findings): InputType | undefined {
  const node = section.scalar('type');
  if (!node) return undefined;
  const name = node.text.toLowerCase();
  const type = TYPES.find((known) => known === name) ?? OLDER_TYPES.get(name);
  if (type) return type;
  const hint = `The types are ${TYPES.join(', ')}.`;
  findings.error(
    node,
    UNSUPPORTED_TYPES.includes(name)
      ? { code: 'unsupported_feature', message: `Inputs of type "${name}" are not supported yet.`, hint }
      : {
          code: 'unknown_input_type',
          message: `There is no input type "${node.text}".`,
          hint,
          near: [name, TYPES],
        },
  );
  return 'string';
}

function readPattern(section: Section, findings: Findings): string | undefined {
  const node = section.scalar('pattern');
  if (node && !isTemplate(node.text) && !compilePattern(node.text)) {
    const message = `The pattern ${node.text} is not a regular expression.`;
    findings.error(node, { code: 'invalid_pattern', message, hint: "Patterns use JavaScript's syntax." });
  }
  return node?.text;
}

function readParameterName(section: Section, type: InputType, findings: Findings): string | undefined {
  const node = section.scalar('parameter-name');
  if (type !== 'parameter') return undefined;
  if (node && !isTemplate(node.text)) findings.mention(node, 'parameter', node.text);
  if (!node)
    findings.error(section.place, {
      code: 'missing_key',
      message: 'An input of type "parameter" needs "parameter-name".',
    });
  return node?.text;
}

function readDefault(node: Tree, input: InputDefinition, findings: Findings): Json | undefined {
  if (isTagged(node, VAULT_KEY)) return toJson(node);
  const written = node.type === 'scalar' ? node.text : toJson(node);
  if (written === '' && ['list', 'dict', 'number', 'boolean', 'agent'].includes(input.type)) return undefined;
  const result =
    input.type === 'file' && written !== ''
      ? { fault: 'can only be "", which makes the files optional' }
      : coerceInput(input, written);
  if ('fault' in result) {
    findings.error(node, {
      code: 'invalid_default',
      message: `The default of "${input.name}" ${result.fault}.`,
    });
    return undefined;
  }
  if (written !== '' && findChoiceFault(input, result.data, input.allowedValues)) {
    findings.warn(node, {
      code: 'default_not_allowed',
      message: `The default of "${input.name}" is not among its allowed values.`,
    });
  }
  return result.data;
}
